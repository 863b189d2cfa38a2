#include "operator/agent/stop_reason.hpp"

#include "informer/pager.hpp"
#include "operator/api/node.hpp"

namespace lbo::agent {
namespace {

constexpr kube::Resource kNamespaces{"v1", "namespaces", "Namespace", false};
constexpr kube::CallOptions kQuickLook{.detail = kube::Detail::Metadata, .timeout = std::chrono::seconds(2)};

StopReason reason_for(const kube::Error& error) {
  return error.code == 401 || error.code == 403 ? StopReason::Denied : StopReason::NoAnswer;
}

}  // namespace

StopInquiry::StopInquiry(runtime::Environment& environment, const Options& options)
    : environment_(environment), options_(options) {
  if (options.daemon_set.empty()) return;
  auto watch = environment.caches.add_optional<api::ObjectMeta>(
      "daemonset", {.target = {api::kDaemonSets, environment.own_namespace},
                    .query = {.field_selector = "metadata.name=" + options.daemon_set}});
  watch->on_change([this](const informer::Change<api::ObjectMeta>& change) {
    daemon_set_deleted_ = !change.after || change.after->deleting;
  });
  watch.want();
}

http::Task<StopReason> StopInquiry::look_for(kube::Target target) {
  const auto object =
      informer::decode_reply<api::ObjectMeta>(co_await environment_.client.get(target, kQuickLook));
  if (!object) co_return object.error().not_found() ? StopReason::Deleted : reason_for(object.error());
  co_return object->deleting ? StopReason::Deleted : StopReason::NodeSelected;
}

http::Task<StopReason> StopInquiry::ask() {
  if (options_.daemon_set.empty() || daemon_set_deleted_) co_return StopReason::Deleted;
  // A namespace that is being deleted loses its pods before its DaemonSets.
  const kube::Target own_namespace{kNamespaces, "", environment_.own_namespace};
  const StopReason of_namespace = co_await look_for(own_namespace);
  if (of_namespace == StopReason::Deleted || of_namespace == StopReason::NoAnswer) co_return of_namespace;
  const kube::Target daemon_set{api::kDaemonSets, environment_.own_namespace, options_.daemon_set};
  const StopReason of_daemon_set = co_await look_for(daemon_set);
  if (of_daemon_set != StopReason::NodeSelected) co_return of_daemon_set;

  const kube::Target own_node{api::kNodes, "", options_.node};
  const auto node = informer::decode_reply<api::Node>(co_await environment_.client.get(own_node, kQuickLook));
  if (!node && !node.error().not_found()) co_return reason_for(node.error());
  co_return node && node->labels.find(api::kAgentLabel) == "true" ? StopReason::NodeSelected
                                                                  : StopReason::NodeUnselected;
}

}  // namespace lbo::agent
