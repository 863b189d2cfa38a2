#include "operator/cli/changes.hpp"

#include <algorithm>
#include <format>
#include <optional>
#include <set>

#include <boost/json/serialize.hpp>

#include "informer/pager.hpp"
#include "operator/api/text.hpp"
#include "operator/bgp/neighbor.hpp"
#include "operator/cli/manifests.hpp"
#include "operator/cli/output.hpp"
#include "operator/cli/schema.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::cli {
namespace {

std::expected<std::vector<boost::json::object>, std::string> read_all(const std::vector<std::string>& paths,
                                                                      bool recursive) {
  std::vector<boost::json::object> objects;
  for (const std::string& path : paths) {
    const auto read = read_manifests(path, recursive);
    if (!read) return std::unexpected(read.error());
    if (!read->skipped_folders.empty()) {
      print_warning(
          std::format("not read: {}; pass -R to read subfolders", api::sample_of(read->skipped_folders)));
    }
    if (read->objects.empty()) return std::unexpected(path + ": holds no manifest");
    objects.append_range(read->objects);
  }
  return objects;
}

/// A change with the manifest's kind and key, or nothing for an object that no plan depends on.
std::expected<std::optional<Change>, std::string> identify(const boost::json::value& manifest,
                                                           const Options& options) {
  const std::string kind = manifest_text(manifest, "/kind");
  const std::string ns = manifest_text(manifest, "/metadata/namespace");
  const std::string name = manifest_text(manifest, "/metadata/name");
  const std::string api_version = manifest_text(manifest, "/apiVersion");
  for (const kube::Resource& resource : {api::kConfigMaps, inventory::kSecrets}) {
    if (kind == resource.kind && (ns.empty() || ns == options.own_namespace)) return Change{resource, name};
  }
  if (kind == proxy::kServices.kind && api_version == proxy::kServices.api_version) {
    return Change{proxy::kServices, std::format("{}/{}", ns.empty() ? options.context_namespace : ns, name)};
  }
  for (const kube::Resource& resource :
       {api::kHostInventories, api::kNodeProfiles, api::kLoadBalancers, bgp::kNeighbors}) {
    if (kind != resource.kind) continue;
    Change change{resource, resource.namespaced
                                ? std::format("{}/{}", ns.empty() ? options.context_namespace : ns, name)
                                : name};
    if (api_version != resource.api_version) {
      return std::unexpected(
          std::format("{} {}: apiVersion must be {}", kind, change.key, resource.api_version));
    }
    if (const auto rule = kube::object_name_problem(name)) {
      return std::unexpected(std::format("{} {}: metadata.name: {}", kind, change.key, *rule));
    }
    if (resource.namespaced && !ns.empty() && (ns.contains('.') || kube::object_name_problem(ns))) {
      return std::unexpected(
          std::format("{} {}: metadata.namespace: must be lower-case letters, digits or '-'; correct it",
                      kind, change.key));
    }
    return change;
  }
  // Other groups' objects are ignored, but a misspelt kind of ours must not pass for one of those.
  if (!api_version.starts_with(api::kReservedPrefix)) return std::nullopt;
  return std::unexpected(
      std::format("kind \"{}\": must be LoadBalancer, NodeProfile, HostInventory or BGPNeighbor", kind));
}

/// Gives the change its object, as the server would store it.
template <class T>
std::expected<void, std::string> decode_into(Change& change, const boost::json::object& manifest,
                                             const informer::Indexer<T>& objects) {
  const auto refuse = [&](std::string_view why) {
    return std::unexpected(std::format("{} {}: {}", change.kind.kind, change.key, why));
  };
  auto object = informer::decode_reply<T>(boost::json::serialize(manifest));
  if (!object) return refuse(object.error().message);
  if (const auto path = unknown_field(manifest))
    return refuse(*path + ": unknown field; see `kubectl explain`");
  if (object->invalid) return refuse(*object->invalid);

  const auto stored = objects.find(change.key);
  object->ns = informer::Object::with_key(change.key).ns;
  object->uid = stored ? stored->uid : "";
  object->deleting = false;
  // kubectl creates all new objects within about a second, which is as fine as their timestamps are.
  object->created = stored ? stored->created : kube::Time::max();
  object->status = stored ? stored->status : boost::json::object();
  change.object = std::make_shared<const T>(std::move(*object));
  return {};
}

/// An apply removes only an annotation that an apply has set, and not one from `kubectl annotate`.
http::Task<kube::Result<bool>> stays_static(kube::Client& client, const api::LoadBalancer& stored) {
  auto reply =
      co_await client.get({api::kLoadBalancers, stored.ns, stored.name}, {.detail = kube::Detail::Metadata});
  if (!reply) co_return std::unexpected(reply.error());
  const boost::json::value object = kube::parse_json(std::move(*reply)).value_or(nullptr);
  std::string applied =
      manifest_text(object, "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration");
  boost::system::error_code absent;
  if (const auto* managers = object.find_pointer("/metadata/managedFields", absent);
      managers != nullptr && managers->is_array()) {
    for (const boost::json::value& manager : managers->get_array()) {
      if (manifest_text(manager, "/operation") == "Apply") applied += boost::json::serialize(manager);
    }
  }
  co_return !applied.contains(api::kStaticAnnotation);
}

/// A neighbor changes no node, object or address, so it is only checked.
std::expected<void, std::string> check_neighbor(const Change& change, const boost::json::object& manifest) {
  const auto neighbor = informer::decode_reply<bgp::Neighbor>(boost::json::serialize(manifest));
  const auto problem =
      unknown_field(manifest)
          .transform([](const std::string& path) { return path + ": unknown field; see `kubectl explain`"; })
          .or_else([&] { return neighbor ? neighbor->invalid : neighbor.error().message; });
  if (problem) return std::unexpected(std::format("BGPNeighbor {}: {}", change.key, *problem));
  return {};
}

std::expected<void, std::string> decode_service(Change& change, const boost::json::object& manifest) {
  auto service = informer::decode_reply<service::Service>(boost::json::serialize(manifest));
  if (!service) return std::unexpected(std::format("Service {}: {}", change.key, service.error().message));
  service->ns = informer::Object::with_key(change.key).ns;
  change.object = std::make_shared<const service::Service>(std::move(*service));
  return {};
}

http::Task<std::expected<void, std::string>> fill(kube::Client& client, Change& change,
                                                  const boost::json::object& manifest,
                                                  const Snapshot& stored) {
  if (change.kind == api::kHostInventories) co_return decode_into(change, manifest, stored.inventories);
  if (change.kind == api::kNodeProfiles) co_return decode_into(change, manifest, stored.profiles);
  if (change.kind == bgp::kNeighbors) co_return check_neighbor(change, manifest);
  if (change.kind == proxy::kServices) co_return decode_service(change, manifest);
  if (change.kind != api::kLoadBalancers) {
    change.object = manifest;
    co_return std::expected<void, std::string>();
  }
  const auto decoded = decode_into(change, manifest, stored.balancers);
  const auto before = stored.balancers.find(change.key);
  if (!decoded || !before || !before->is_static) co_return decoded;
  const auto stays = co_await stays_static(client, *before);
  if (!stays) co_return std::unexpected(stays.error().message);
  auto& balancer = std::get<std::shared_ptr<const api::LoadBalancer>>(change.object);
  api::LoadBalancer merged = *balancer;
  merged.is_static = merged.is_static || *stays;
  balancer = std::make_shared<const api::LoadBalancer>(std::move(merged));
  co_return decoded;
}

void add_pruned(const Snapshot& stored, std::vector<Change>& changes) {
  std::set<std::string> named;
  for (const Change& change : changes) named.insert(nodes::source_id(change.kind, change.key));
  for (const nodes::Source* source : stored.all_sources()) {
    if (!named.contains(source->id())) changes.push_back({source->kind(), source->key()});
  }
}

}  // namespace

std::expected<PlanInput, std::string> read_plan_input(const Options& options) {
  auto applied = read_all(options.files, options.recursive);
  if (!applied) return std::unexpected(applied.error());
  return read_all(options.deleted_files, options.recursive)
      .transform([&](std::vector<boost::json::object> deleted) {
        return PlanInput{std::move(*applied), std::move(deleted)};
      });
}

http::Task<std::expected<std::vector<Change>, std::string>> changes_of(kube::Client& client,
                                                                       const Options& options,
                                                                       const PlanInput& input,
                                                                       const Snapshot& stored) {
  std::vector<Change> changes;
  for (const boost::json::object& manifest : input.applied) {
    auto change = identify(manifest, options);
    if (!change) co_return std::unexpected(change.error());
    if (!*change) continue;
    const auto filled = co_await fill(client, **change, manifest, stored);
    if (!filled) co_return std::unexpected(filled.error());
    if ((*change)->kind != bgp::kNeighbors) changes.push_back(std::move(**change));
  }
  for (const boost::json::object& manifest : input.deleted) {
    auto change = identify(manifest, options);
    if (!change) co_return std::unexpected(change.error());
    if (!*change || (*change)->kind == bgp::kNeighbors) continue;
    const std::string id = nodes::source_id((*change)->kind, (*change)->key);
    if ((*change)->kind.api_version == api::kApiVersion && stored.board.find(id) == nullptr) {
      print_warning(
          std::format("{} is not in the cluster, so there is nothing to delete", nodes::source_title(id)));
    }
    changes.push_back(std::move(**change));
  }
  if (options.prune) add_pruned(stored, changes);
  co_return changes;
}

}  // namespace lbo::cli
