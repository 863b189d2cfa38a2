#include "operator/service/endpoints.hpp"

#include <algorithm>

namespace lbo::service {
namespace {

void read_endpoint(kube::JsonValue json, EndpointSlice& slice) {
  kube::Symbol node;
  // The API's defaults for a condition that is not set.
  bool ready = true;
  bool serving = true;
  bool terminating = false;
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "nodeName") node = kube::Symbol(value.text());
    if (field != "conditions") return;
    value.fields([&](std::string_view name, kube::JsonValue flag) {
      if (flag.is_null()) return;
      if (name == "ready") ready = flag.flag();
      if (name == "serving") serving = flag.flag();
      if (name == "terminating") terminating = flag.flag();
    });
  });
  if (node.empty()) return;
  if (ready) {
    slice.ready.push_back(std::move(node));
  } else if (serving && terminating) {
    slice.terminating.push_back(std::move(node));
  }
}

template <class T>
void sort_unique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace

EndpointSlice EndpointSlice::decode(kube::JsonValue json) {
  EndpointSlice slice;
  std::string name;
  const auto read_metadata = [&](std::string_view field, kube::JsonValue value) {
    if (slice.read_identity(field, value) || field != "labels") return;
    value.fields([&](std::string_view key, kube::JsonValue text) {
      if (key == kServiceNameLabel) name = text.text();
    });
  };
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section == "metadata") content.fields(read_metadata);
    if (section == "addressType") slice.v6 = content.text() == "IPv6";
    if (section == "endpoints") content.items([&](kube::JsonValue one) { read_endpoint(one, slice); });
  });
  slice.service = kube::Symbol(slice.ns + "/" + name);
  sort_unique(slice.ready);
  sort_unique(slice.terminating);
  return slice;
}

std::vector<std::string> service_of(const EndpointSlice& slice) {
  return {slice.service.str()};
}

void add_endpoints(const informer::Indexer<EndpointSlice>& slices, const std::string& service, bool v6,
                   addresses::LocalEndpoints& endpoints) {
  for (const std::string& key : slices.keys_by(kByService, service)) {
    const auto slice = slices.find(key);
    if (slice->v6 != v6) continue;
    for (const kube::Symbol& node : slice->ready) endpoints.ready.push_back(node.str());
    for (const kube::Symbol& node : slice->terminating) endpoints.terminating.push_back(node.str());
  }
  sort_unique(endpoints.ready);
  sort_unique(endpoints.terminating);
}

}  // namespace lbo::service
