#include "operator/desired/pass.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <tuple>

#include <boost/json/serialize.hpp>

#include "informer/http/text.hpp"
#include "informer/pager.hpp"
#include "operator/api/text.hpp"
#include "operator/desired/clash.hpp"
#include "operator/desired/json_edit.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::desired {

namespace {

/// A validation error may quote a whole pod template.
constexpr std::size_t kMaxFailureText = 600;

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

std::string failure_text(const kube::Target& target, const kube::Error& error) {
  return std::format("{}: {}", describe(target), http::bounded_text(error.message, kMaxFailureText));
}

/// Whether the same request would get the same answer for a while. A webhook that is down gives a 500.
bool is_lasting_refusal(const kube::Error& error) {
  if (error.kind != kube::Error::Kind::Status || error.conflict() || error.code == 401) return false;
  return !error.transient() || error.message.contains("failed calling webhook");
}

}  // namespace

DesiredSets::Pass::Pass(const DesiredSets& sets, Owner owner)
    : sets_(sets), client_(sets.environment_.client), owner_(std::move(owner)) {}

http::Task<Shortfall> DesiredSets::Pass::run(std::vector<Object> objects) {
  std::ranges::sort(objects, {}, [this](const Object& object) {
    return std::tuple(&sets_.watched(object.target.resource), object.target.ns, object.target.name);
  });
  // The optional objects go first, since others fall back if they are unavailable.
  co_await write_all(co_await plan_writes(objects, true));
  if (set_is_in_doubt_ || owner_is_current_ == false) co_return shortfall_;

  co_await write_all(co_await plan_writes(objects, false));
  const std::vector<Prune> prunes = plan_prunes(objects);
  if (prunes.empty()) co_return shortfall_;
  if (!shortfall_.failed.empty() || !shortfall_.foreign.empty() || !shortfall_.pending.empty()) {
    shortfall_.kept_old_objects = true;
    co_return shortfall_;
  }
  if (!co_await owner_is_current()) co_return shortfall_;
  for (const Prune& prune : prunes) co_await carry_out(prune);
  co_return shortfall_;
}

http::Task<std::vector<DesiredSets::Pass::Write>> DesiredSets::Pass::plan_writes(std::vector<Object>& objects,
                                                                                 bool optional) {
  const auto is_unavailable = [this](const kube::Target& target) {
    return std::ranges::contains(shortfall_.unavailable, target, &Unavailable::target);
  };
  std::vector<Write> writes;
  for (Object& object : objects) {
    if (object.held || object.optional != optional) continue;
    if (object.fallback && std::ranges::any_of(object.fallback->without, is_unavailable)) {
      object.body = std::move(object.fallback->body);
    }
    if (auto write = co_await plan_write(object)) writes.push_back(std::move(*write));
  }
  co_return writes;
}

http::Task<std::optional<DesiredSets::Pass::Write>> DesiredSets::Pass::plan_write(const Object& object) {
  Write write{.target = object.target,
              .manifest = manifest_of(owner_, object),
              .live = sets_.find(object.target),
              .optional = object.optional};
  if (!write.live) {
    // It may exist without our label, or be too new for the cache.
    auto read =
        informer::decode_reply<LiveObject>(co_await client_.get(object.target, options(object.target)));
    if (!read && !read.error().not_found()) {
      refused(write, read.error());
      co_return std::nullopt;
    }
    if (read) write.live = std::make_shared<const LiveObject>(std::move(*read));
  }
  write.decision = decide(owner_, write.manifest, write.live.get());
  if (write.decision == Decision::LeaveToItsOwner && object.optional) {
    shortfall_.unavailable.push_back(
        {.target = object.target, .message = foreign_text(object.target, *write.live)});
  } else if (write.decision == Decision::LeaveToItsOwner) {
    shortfall_.foreign.push_back(foreign_text(object.target, *write.live));
  } else if (write.decision == Decision::AwaitDeletion) {
    shortfall_.pending.push_back(describe(object.target) + " is being deleted, and will be made again");
  } else if (write.decision != Decision::Nothing) {
    co_return write;
  }
  co_return std::nullopt;
}

std::vector<DesiredSets::Pass::Prune> DesiredSets::Pass::plan_prunes(
    const std::vector<Object>& objects) const {
  std::vector<Prune> prunes;
  for (const Watched& kind : std::views::reverse(sets_.kinds_)) {
    const auto& cache = kind.informer->cache();
    for (const std::string& key : cache.keys_by(kByOwner, key_of(owner_.ns, owner_.name))) {
      const LivePtr live = cache.find(key);
      kube::Target target{kind.resource, live->ns, live->name};
      if (std::ranges::contains(objects, target, &Object::target)) continue;
      if (!live->deleting && belongs_to(owner_, *live)) prunes.push_back({std::move(target), live});
    }
  }
  return prunes;
}

/// Objects depend on each other: a Service selects the pods, and the pods mount a ConfigMap. An update of one
/// while the next is refused would break what runs, so the server is asked about all of them first.
http::Task<void> DesiredSets::Pass::write_all(std::vector<Write> writes) {
  if (writes.empty()) co_return;
  if (!co_await owner_is_current()) co_return;
  const auto replaces = [](const Write& write) {
    return !write.optional && (write.decision == Decision::Update || write.decision == Decision::Adopt);
  };
  // A write that comes before the first update, or is that update, is its own test.
  const auto first = std::ranges::find_if(writes, replaces);
  for (auto later = first; later != writes.end(); ++later) {
    if (later == first) continue;
    if (const auto refusal = co_await dry_run(*later); refusal && !refusal->dry_run()) {
      refused(*later, *refusal);
      later->decision = Decision::Nothing;
    }
  }
  for (const Write& write : writes) {
    if (replaces(write) && set_is_in_doubt_) {
      shortfall_.kept_old_objects = true;
    } else if (write.decision != Decision::Nothing) {
      co_await carry_out(write);
    }
  }
}

http::Task<std::optional<kube::Error>> DesiredSets::Pass::dry_run(const Write& write) {
  kube::CallOptions dry = options(write.target);
  dry.server_dry_run = true;
  auto reply = co_await client_.apply(write.target, boost::json::serialize(write.manifest), dry);
  if (reply) co_return std::nullopt;
  if (write.live && (needs_recreation(reply.error()) || !clashing_places(reply.error()).empty())) {
    co_return co_await dry_run_creation(write);
  }
  co_return std::move(reply.error());
}

/// The server validates and admits a new object before it finds that the name is taken.
http::Task<std::optional<kube::Error>> DesiredSets::Pass::dry_run_creation(const Write& write) {
  kube::CallOptions dry = options(write.target);
  dry.server_dry_run = true;
  auto reply = co_await client_.post({write.target.resource, write.target.ns},
                                     boost::json::serialize(write.manifest), dry);
  if (reply || reply.error().reason == "AlreadyExists") co_return std::nullopt;
  co_return std::move(reply.error());
}

/// Caches lag one another. Without this, what the garbage collector had just deleted or orphaned would be
/// made or adopted again, and a new owner's objects pruned.
http::Task<bool> DesiredSets::Pass::owner_is_current() {
  if (owner_is_current_) co_return *owner_is_current_;
  const kube::Target target{owner_.resource, owner_.ns, owner_.name};
  const auto live = informer::decode_reply<api::ObjectMeta>(
      co_await client_.get(target, {.detail = kube::Detail::Metadata}));
  if (!live && !live.error().not_found()) {
    fail(target, live.error());
    owner_is_current_ = false;
    co_return false;
  }
  const bool is_current = live ? live->uid == owner_.uid && !live->deleting : owner_.uid.empty();
  if (!is_current) shortfall_.pending.push_back(describe(target) + " has just changed");
  owner_is_current_ = is_current;
  co_return is_current;
}

http::Task<void> DesiredSets::Pass::carry_out(const Write& write) {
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
  if (!written) co_return refused(write, written.error());

  if (!write.live || write.live->resource_version != written->resource_version) {
    announce(done, write.target, why);
  }
  sets_.watched(write.target.resource)
      .informer->learn(std::make_shared<const LiveObject>(std::move(*written)));
}

http::Task<kube::Result<std::string>> DesiredSets::Pass::recreate(const Write& write) {
  if (auto refusal = co_await dry_run_creation(write)) co_return std::unexpected(std::move(*refusal));
  auto removed = co_await client_.remove(write.target, {.uid = write.live->uid});
  if (!removed && !removed.error().not_found()) co_return removed;
  co_return co_await apply(write.target, write.manifest);
}

http::Task<kube::Result<std::string>> DesiredSets::Pass::resolve_clash(const Write& write,
                                                                       kube::Error clash) {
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

http::Task<kube::Result<std::string>> DesiredSets::Pass::apply(const kube::Target& target,
                                                               const boost::json::object& manifest) {
  return client_.apply(target, boost::json::serialize(manifest), options(target));
}

http::Task<void> DesiredSets::Pass::carry_out(const Prune& prune) {
  // The version guards against an object that was orphaned a moment ago.
  const auto removed = co_await client_.remove(prune.target, {prune.live->uid, prune.live->resource_version});
  if (removed) {
    announce("Pruned", prune.target, owner_.uid.empty() ? ", since its owner is gone" : "");
  } else if (!removed.error().not_found()) {
    fail(prune.target, removed.error());
  }
}

void DesiredSets::Pass::announce(std::string_view done, const kube::Target& target,
                                 std::string_view why) const {
  const std::string text = std::format("{} {}{}", done, describe(target), why);
  log::info({.controller = sets_.controller_, .object = owner_.to_string(), .reason = done}, text);
  if (!owner_.uid.empty()) sets_.environment_.events.normal(owner_, done, text);
}

void DesiredSets::Pass::refused(const Write& write, const kube::Error& error) {
  if (error.dry_run()) return;
  if (!write.optional || !is_lasting_refusal(error)) {
    set_is_in_doubt_ = set_is_in_doubt_ || !write.optional || !write.live;
    return fail(write.target, error);
  }
  // One that exists goes on doing its job.
  if (write.live) return;
  shortfall_.unavailable.push_back({.target = write.target,
                                    .kind_is_missing = error.not_found(),
                                    .message = failure_text(write.target, error)});
}

void DesiredSets::Pass::fail(const kube::Target& target, const kube::Error& error) {
  if (error.dry_run()) return;
  if (error.conflict() || error.kind == kube::Error::Kind::Fenced) {
    shortfall_.pending.push_back(describe(target) + " is about to be written");
  } else {
    shortfall_.failed.push_back(failure_text(target, error));
  }
  if (!shortfall_.retry) shortfall_.retry = error;
  if (!shortfall_.failed.empty()) shortfall_.retry->message = api::sample_of(shortfall_.failed, "; ");
}

kube::CallOptions DesiredSets::Pass::options(const kube::Target& target) const {
  return {.detail = sets_.watched(target.resource).detail};
}

}  // namespace lbo::desired
