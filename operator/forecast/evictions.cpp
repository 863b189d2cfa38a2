#include "operator/forecast/evictions.hpp"

#include <algorithm>

#include "informer/object.hpp"
#include "informer/pager.hpp"
#include "operator/api/toleration.hpp"

namespace lbo::forecast {
namespace {

struct Tenant : informer::Object {
  std::vector<api::Toleration> tolerations;
  bool terminating = false;

  static Tenant decode(kube::JsonValue json) {
    Tenant pod;
    json.fields([&](std::string_view section, kube::JsonValue content) {
      content.fields([&](std::string_view field, kube::JsonValue value) {
        if (section == "metadata" && !pod.read_identity(field, value) && field == "deletionTimestamp") {
          pod.terminating = true;
        }
        if (section != "spec" || field != "tolerations") return;
        value.items([&](kube::JsonValue item) { pod.tolerations.push_back(api::Toleration::decode(item)); });
      });
    });
    return pod;
  }
};

/// As Kubernetes decides it: the first toleration that matches a taint counts, and the shortest stay wins.
std::optional<std::int64_t> seconds_until_eviction(const Tenant& pod, const std::vector<api::Taint>& taints) {
  std::optional<std::int64_t> soonest;
  for (const api::Taint& taint : taints) {
    const auto toleration =
        std::ranges::find_if(pod.tolerations, [&](const auto& one) { return one.tolerates(taint); });
    const std::optional<std::int64_t> stay = toleration == pod.tolerations.end() ? 0 : toleration->seconds;
    if (stay) soonest = std::min(*stay, soonest.value_or(*stay));
  }
  return soonest;
}

}  // namespace

http::Task<kube::Result<std::vector<Eviction>>> find_evictions(kube::Client& client, std::string node,
                                                               std::vector<api::Taint> new_taints) {
  std::vector<Eviction> evictions;
  std::erase_if(new_taints, [](const api::Taint& taint) { return taint.effect.view() != api::kNoExecute; });
  if (new_taints.empty()) co_return evictions;

  const auto pods = co_await informer::list_all<Tenant>(
      client,
      {.target = {api::kPods},
       .query = {.field_selector = "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName=" + node}});
  if (!pods) co_return std::unexpected(pods.error());
  for (const auto& pod : *pods) {
    const auto seconds = seconds_until_eviction(*pod, new_taints);
    if (seconds && !pod->terminating) evictions.push_back({pod->key(), *seconds});
  }
  co_return evictions;
}

}  // namespace lbo::forecast
