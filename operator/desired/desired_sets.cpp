#include "operator/desired/desired_sets.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include <boost/json/serialize.hpp>

#include "operator/api/text.hpp"
#include "operator/desired/clash.hpp"
#include "operator/desired/json_edit.hpp"
#include "operator/runtime/caches.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::desired {

namespace {

constexpr std::string_view kByOwner = "owner";
/// A validation error may quote a whole pod template.
constexpr std::size_t kMaxFailureText = 600;

using LivePtr = std::shared_ptr<const LiveObject>;

std::vector<std::string> owner_index(const LiveObject& object) {
  return object.owner.empty() ? std::vector<std::string>() : std::vector{object.owner};
}

std::string foreign_text(const kube::Target& target, const LiveObject& live) {
  const std::string owner =
      live.controller ? std::format("{} {}", live.controller->kind.view(), live.controller->name.view())
                      : live.owner;
  return std::format("{} belongs to {}", describe(target), owner);
}

std::string_view past_tense(Decision decision) {
  if (decision == Decision::Create) return "Created";
  if (decision == Decision::Adopt) return "Adopted";
  return decision == Decision::Repair ? "Repaired" : "Updated";
}

}  // namespace

struct DesiredSets::Write {
  kube::Target target;
  boost::json::object manifest;
  Decision decision = Decision::Nothing;
  LivePtr live;
};

struct DesiredSets::Prune {
  kube::Target target;
  LivePtr live;
};

/// One `sync`: first reads and decides, then writes.
class DesiredSets::Pass {
 public:
  Pass(const DesiredSets& sets, Owner owner)
      : sets_(sets), client_(sets.environment_.client), owner_(std::move(owner)) {}

  http::Task<Shortfall> run(std::vector<Object> objects) {
    std::ranges::sort(objects, {}, [this](const Object& object) {
      return std::tuple(&sets_.watched(object.target.resource), object.target.ns, object.target.name);
    });
    for (const Object& object : objects) {
      if (!object.held) co_await plan_write(object);
    }
    plan_prunes(objects);
    if (writes_.empty() && prunes_.empty()) co_return shortfall_;

    if (co_await owner_is_as_cached()) {
      for (const Write& write : writes_) co_await carry_out(write);
      for (const Prune& prune : prunes_) co_await carry_out(prune);
    }
    co_return shortfall_;
  }

 private:
  http::Task<void> plan_write(const Object& object) {
    LivePtr live = sets_.find(object.target);
    if (!live) {
      // It may exist without our label, or be too new for the cache.
      auto read =
          informer::decode_reply<LiveObject>(co_await client_.get(object.target, options(object.target)));
      if (!read && !read.error().not_found()) co_return fail(object.target, read.error());
      if (read) live = std::make_shared<const LiveObject>(std::move(*read));
    }
    boost::json::object manifest = manifest_of(owner_, object);
    const Decision decision = decide(owner_, manifest, live.get());
    if (decision == Decision::LeaveToItsOwner) {
      shortfall_.foreign.push_back(foreign_text(object.target, *live));
    } else if (decision == Decision::AwaitDeletion) {
      shortfall_.pending.push_back(describe(object.target) + " is being deleted, and will be made again");
    } else if (decision != Decision::Nothing) {
      writes_.push_back({object.target, std::move(manifest), decision, std::move(live)});
    }
  }

  void plan_prunes(const std::vector<Object>& objects) {
    for (const Watched& kind : std::views::reverse(sets_.kinds_)) {
      const auto& cache = kind.informer->cache();
      for (const std::string& key : cache.keys_by(kByOwner, key_of(owner_.ns, owner_.name))) {
        const LivePtr live = cache.find(key);
        const bool wanted = std::ranges::any_of(objects, [&](const Object& object) {
          return object.target.resource == kind.resource &&
                 key_of(object.target.ns, object.target.name) == key;
        });
        if (wanted || live->deleting || !belongs_to(owner_, *live)) continue;
        prunes_.push_back({{kind.resource, live->ns, live->name}, live});
      }
    }
  }

  /// Caches lag one another. Without this, what the garbage collector had just deleted or orphaned would be
  /// made or adopted again, and a new owner's objects pruned.
  http::Task<bool> owner_is_as_cached() {
    const kube::Target target{owner_.resource, owner_.ns, owner_.name};
    const auto live = informer::decode_reply<api::ObjectMeta>(
        co_await client_.get(target, {.detail = kube::Detail::Metadata}));
    if (!live && !live.error().not_found()) {
      fail(target, live.error());
      co_return false;
    }
    if (live ? live->uid == owner_.uid && !live->deleting : owner_.uid.empty()) co_return true;
    shortfall_.pending.push_back(describe(target) + " has just changed");
    co_return false;
  }

  http::Task<void> carry_out(const Write& write) {
    boost::json::object manifest = write.manifest;
    // Another controller may have claimed it since it was read.
    if (write.decision == Decision::Adopt) {
      object_at(manifest, "metadata")["resourceVersion"] = write.live->resource_version;
    }
    auto reply = co_await apply(write.target, manifest);
    std::string_view done = past_tense(write.decision);
    std::string why;
    if (!reply && write.live && needs_recreation(reply.error())) {
      done = "Recreated";
      why = std::format(", since {} cannot be changed", reply.error().causes.front().field);
      reply = co_await recreate(write);
    } else if (!reply && write.live && !clashing_places(reply.error()).empty()) {
      reply = co_await resolve_clash(write, reply.error());
    }
    auto written = informer::decode_reply<LiveObject>(std::move(reply));
    if (!written) co_return fail(write.target, written.error());

    if (!write.live || write.live->resource_version != written->resource_version) {
      announce(done, write.target, why);
    }
    sets_.watched(write.target.resource)
        .informer->learn(std::make_shared<const LiveObject>(std::move(*written)));
  }

  http::Task<kube::Result<std::string>> recreate(const Write& write) {
    auto removed = co_await client_.remove(write.target, {.uid = write.live->uid});
    if (!removed && !removed.error().not_found()) co_return removed;
    co_return co_await apply(write.target, write.manifest);
  }

  http::Task<kube::Result<std::string>> resolve_clash(const Write& write, kube::Error clash) {
    auto live = co_await client_.get(write.target);
    if (!live) co_return live;
    auto tree = kube::parse_json(std::move(*live));
    if (!tree || !tree->is_object()) co_return std::unexpected(std::move(clash));
    const auto patch = clash_patch(std::move(tree->get_object()), write.manifest, clashing_places(clash));
    // If that fails as well, the clash is within the manifest itself.
    if (!co_await client_.merge_patch(write.target, boost::json::serialize(patch), options(write.target))) {
      co_return std::unexpected(std::move(clash));
    }
    co_return co_await apply(write.target, write.manifest);
  }

  http::Task<kube::Result<std::string>> apply(const kube::Target& target,
                                              const boost::json::object& manifest) {
    return client_.apply(target, boost::json::serialize(manifest), options(target));
  }

  http::Task<void> carry_out(const Prune& prune) {
    // The version guards against an object that was orphaned a moment ago.
    const auto removed =
        co_await client_.remove(prune.target, {prune.live->uid, prune.live->resource_version});
    if (removed) {
      announce("Pruned", prune.target, owner_.uid.empty() ? ", since its owner is gone" : "");
    } else if (!removed.error().not_found()) {
      fail(prune.target, removed.error());
    }
  }

  void announce(std::string_view done, const kube::Target& target, std::string_view why) const {
    const std::string text = std::format("{} {}{}", done, describe(target), why);
    log::info({.controller = sets_.controller_, .object = owner_.to_string(), .reason = done}, text);
    if (!owner_.uid.empty()) sets_.environment_.events.normal(owner_, done, text);
  }

  void fail(const kube::Target& target, const kube::Error& error) {
    if (error.dry_run()) return;
    if (error.conflict() || error.kind == kube::Error::Kind::Fenced) {
      shortfall_.pending.push_back(describe(target) + " is about to be written");
    } else {
      shortfall_.failed.push_back(
          std::format("{}: {}", describe(target), api::bounded_text(error.message, kMaxFailureText)));
    }
    if (!shortfall_.retry) shortfall_.retry = error;
    if (!shortfall_.failed.empty()) shortfall_.retry->message = api::sample_of(shortfall_.failed, "; ");
  }

  [[nodiscard]] kube::CallOptions options(const kube::Target& target) const {
    return {.detail = sets_.watched(target.resource).detail};
  }

  const DesiredSets& sets_;
  kube::Client& client_;
  Owner owner_;
  std::vector<Write> writes_;
  std::vector<Prune> prunes_;
  Shortfall shortfall_;
};

DesiredSets::DesiredSets(runtime::Environment& environment, Options options)
    : environment_(environment), controller_(std::move(options.controller)) {
  for (const Kind& kind : options.kinds) {
    // A name of its own, since another informer may watch the same kind.
    auto& informer = environment.caches.add<LiveObject>(
        std::format("{}-{}", controller_, kind.resource.plural),
        {.target = {kind.resource},
         .query = {.label_selector = options.label_selector, .detail = kind.detail},
         .page_size = 100});
    informer.add_index(std::string(kByOwner), owner_index);
    kinds_.push_back({kind, &informer});
  }
}

void DesiredSets::on_change(const std::function<void(const std::string&)>& notify) {
  for (const Watched& kind : kinds_) {
    kind.informer->on_change([notify](const informer::Change<LiveObject>& change) {
      if (change.before && change.after && !change.before->differs_from(*change.after)) return;
      for (const LivePtr& object : {change.before, change.after}) {
        if (object && !object->owner.empty()) notify(object->owner);
      }
    });
  }
}

std::shared_ptr<const LiveObject> DesiredSets::find(const kube::Target& target) const {
  return watched(target.resource).informer->cache().find(key_of(target.ns, target.name));
}

http::Task<Shortfall> DesiredSets::sync(Owner owner, std::vector<Object> objects) {
  Pass pass(*this, std::move(owner));
  co_return co_await pass.run(std::move(objects));
}

const DesiredSets::Watched& DesiredSets::watched(const kube::Resource& resource) const {
  const auto found = std::ranges::find(kinds_, resource, &Kind::resource);
  if (found == kinds_.end()) {
    throw std::logic_error(std::format("{} is not a kind of the set", resource.kind));
  }
  return *found;
}

}  // namespace lbo::desired
