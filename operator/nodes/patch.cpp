#include "operator/nodes/patch.hpp"

#include <algorithm>

#include <boost/json/serialize.hpp>

#include "informer/pager.hpp"
#include "operator/api/annotations.hpp"
#include "operator/nodes/ledger.hpp"

namespace lbo::nodes {
namespace {

void apply_taint_edit(std::vector<api::Taint>& taints, const Edit& edit) {
  const auto at = std::ranges::find_if(taints, [&](const api::Taint& taint) {
    return taint.key.view() == edit.key && taint.effect.view() == edit.effect;
  });
  if (at == taints.end()) {
    if (edit.after) taints.emplace_back(edit.key, *edit.after, edit.effect);
  } else if (edit.after) {
    *at = api::Taint(edit.key, *edit.after, edit.effect);
  } else {
    taints.erase(at);
  }
}

boost::json::value text_or_null(const std::string* text) {
  return text != nullptr ? boost::json::value(*text) : nullptr;
}

/// Puts the whole values of overwritten annotations in the plan's ledger, since the cache abridges long ones.
/// If the node has changed meanwhile, the patch fails anyway.
http::Task<kube::Result<void>> complete_originals(kube::Client& client, const api::Node& node, Plan& plan) {
  auto reply =
      co_await client.get({.resource = api::kNodes, .name = node.name}, {.detail = kube::Detail::Metadata});
  if (!reply) co_return std::unexpected(std::move(reply.error()));
  const auto live = kube::parse_json(std::move(*reply));
  if (!live)
    co_return std::unexpected(kube::Error{.message = "cannot read the node's annotations: " + live.error()});
  std::vector<std::string> ignored;
  const api::Field annotations = api::Field(&*live, "", ignored)["metadata"]["annotations"];
  Ledger ledger = Ledger::parse(plan.ledger.value_or("")).value();
  for (const std::string& key : plan.unread_originals)
    ledger.originals.annotations[key] = annotations[key].text();
  plan.ledger = ledger.to_string();
  co_return kube::Result<void>();
}

}  // namespace

api::Node applied(api::Node node, const Plan& plan) {
  for (const Edit& edit : plan.edits) {
    if (edit.kind == Edit::Kind::Taint) {
      apply_taint_edit(node.taints, edit);
    } else if (edit.kind == Edit::Kind::Annotation && edit.after) {
      node.annotations.set(edit.key, api::abridged(*edit.after));
    } else if (edit.after) {
      node.labels.set(edit.key, *edit.after);
    } else {
      (edit.kind == Edit::Kind::Label ? node.labels : node.annotations).erase(edit.key);
    }
  }
  if (plan.ledger) node.ledger = kube::Symbol(*plan.ledger);
  std::erase_if(node.rancher_labels,
                [&](const kube::Symbol& key) { return std::ranges::contains(plan.adopted, key.view()); });
  return node;
}

std::string patch_body(const api::Node& node, const Plan& plan) {
  boost::json::object labels;
  boost::json::object annotations;
  for (const Edit& edit : plan.edits) {
    if (edit.kind == Edit::Kind::Taint) continue;
    boost::json::object& map = edit.kind == Edit::Kind::Label ? labels : annotations;
    map[edit.key] = text_or_null(edit.after ? &*edit.after : nullptr);
  }
  if (plan.ledger) {
    annotations[api::kLedgerAnnotation] = text_or_null(plan.ledger->empty() ? nullptr : &*plan.ledger);
  }
  for (const std::string& key : plan.adopted) {
    annotations[std::string(api::kRancherAnnotationPrefix) + key] = nullptr;
  }

  boost::json::object metadata{{"resourceVersion", node.resource_version}};
  if (!labels.empty()) metadata["labels"] = std::move(labels);
  if (!annotations.empty()) metadata["annotations"] = std::move(annotations);
  boost::json::object patch{{"metadata", std::move(metadata)}};
  if (std::ranges::contains(plan.edits, Edit::Kind::Taint, &Edit::kind)) {
    boost::json::array& taints = patch["spec"].emplace_object()["taints"].emplace_array();
    for (const api::Taint& taint : applied(node, plan).taints) taints.push_back(taint.to_json());
  }
  return boost::json::serialize(patch);
}

http::Task<kube::Result<api::Node>> send_patch(kube::Client& client, const api::Node& node, Plan plan) {
  if (!plan.unread_originals.empty()) {
    auto completed = co_await complete_originals(client, node, plan);
    if (!completed) co_return std::unexpected(std::move(completed.error()));
  }
  auto reply = informer::decode_reply<api::Node>(
      co_await client.merge_patch({.resource = api::kNodes, .name = node.name}, patch_body(node, plan),
                                  {.detail = kube::Detail::Metadata}));
  if (!reply) co_return reply;
  if (reply->resource_version == node.resource_version) {
    co_return std::unexpected(kube::Error{
        .kind = kube::Error::Kind::Status,
        .code = 422,
        .message =
            "the API server took the patch but changed nothing; look for a mutating webhook that undoes it"});
  }
  // The reply has only metadata. As the patch was guarded, the rest is known.
  api::Node after = applied(node, plan);
  after.resource_version = std::move(reply->resource_version);
  after.labels = std::move(reply->labels);
  after.annotations = std::move(reply->annotations);
  after.ledger = std::move(reply->ledger);
  after.rancher_labels = std::move(reply->rancher_labels);
  co_return after;
}

http::Task<kube::Result<api::Node>> read_node(kube::Client& client, std::string name) {
  co_return informer::decode_reply<api::Node>(
      co_await client.get({.resource = api::kNodes, .name = std::move(name)}));
}

}  // namespace lbo::nodes
