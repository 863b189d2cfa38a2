#include "operator/api/node.hpp"

#include <algorithm>
#include <ranges>

#include "operator/api/annotations.hpp"
#include "operator/api/names.hpp"

namespace lbo::api {
namespace {

void read_node_metadata(Node& node, std::string_view field, kube::JsonValue value) {
  if (node.read_identity(field, value)) return;
  if (field == "labels") node.labels = decode_labels(value);
  if (field == "deletionTimestamp") node.deleting = !value.text().empty();
  if (field != "annotations") return;
  value.fields([&](std::string_view key, kube::JsonValue text) {
    if (key == kLedgerAnnotation) {
      node.ledger = kube::Symbol(text.text());
    } else if (key.starts_with(kRancherAnnotationPrefix)) {
      node.rancher_labels.emplace_back(key.substr(kRancherAnnotationPrefix.size()));
    } else {
      node.annotations.set(key, abridged(text.text()));
    }
  });
  node.annotations.shrink_to_fit();
}

void read_node_spec(Node& node, std::string_view field, kube::JsonValue value) {
  if (field == "unschedulable") node.cordoned = value.flag();
  if (field == "taints") {
    value.items([&](kube::JsonValue taint) { node.taints.push_back(Taint::decode(taint)); });
  }
}

void read_node_condition(Node& node, kube::JsonValue condition) {
  std::string_view type;
  std::string_view status;
  std::string_view changed;
  condition.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "type") type = value.text();
    if (field == "status") status = value.text();
    if (field == "lastTransitionTime") changed = value.text();
  });
  if (type == "NetworkUnavailable") node.network_unavailable = status == "True";
  if (type != "Ready") return;
  node.ready = status == "True";
  if (!node.ready) node.not_ready_since = kube::parse_time(changed);
}

void read_node_addresses(Node& node, kube::JsonValue addresses) {
  std::vector<std::string_view> internal;
  std::vector<std::string_view> external;
  addresses.items([&](kube::JsonValue entry) {
    std::string_view type;
    std::string_view address;
    entry.fields([&](std::string_view field, kube::JsonValue value) {
      if (field == "type") type = value.text();
      if (field == "address") address = value.text();
    });
    if (type == "InternalIP" && !address.empty()) internal.push_back(address);
    if (type == "ExternalIP" && !address.empty()) external.push_back(address);
  });
  internal.append_range(external);
  if (internal.empty()) return;
  node.address = internal.front();
  const auto other = std::ranges::find_if(internal, [&](std::string_view address) {
    return address.contains(':') != node.address.contains(':');
  });
  if (other != internal.end()) node.other_address = kube::Symbol(*other);
}

void read_node_status(Node& node, std::string_view field, kube::JsonValue value) {
  if (field == "addresses") read_node_addresses(node, value);
  if (field == "conditions") {
    value.items([&](kube::JsonValue condition) { read_node_condition(node, condition); });
  }
}

}  // namespace

kube::Labels decode_labels(kube::JsonValue json) {
  kube::Labels labels;
  json.fields([&](std::string_view key, kube::JsonValue value) { labels.set(key, value.text()); });
  labels.shrink_to_fit();
  return labels;
}

bool reserved_labels_differ(const Node& a, const Node& b) {
  constexpr auto kReserved =
      std::views::filter([](const kube::Labels::Label& label) { return is_reserved(label.key.view()); });
  return a.labels != b.labels && !std::ranges::equal(a.labels | kReserved, b.labels | kReserved);
}

Node Node::decode(kube::JsonValue json) {
  Node node;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    const auto read = section == "metadata" ? read_node_metadata
                      : section == "spec"   ? read_node_spec
                      : section == "status" ? read_node_status
                                            : nullptr;
    if (read == nullptr) return;
    content.fields([&](std::string_view field, kube::JsonValue value) { read(node, field, value); });
  });
  return node;
}

}  // namespace lbo::api
