#include "operator/runtime/restore_guard.hpp"

#include <algorithm>
#include <format>

#include "operator/runtime/log.hpp"

namespace lbo::runtime {
namespace {

constexpr std::chrono::milliseconds kFirstCheckPause{250};
constexpr std::chrono::milliseconds kLongestCheckPause{2000};

void log_restore() {
  log::warn({.reason = "VersionWentBack"},
            "the API server's resourceVersion went back, as after an etcd restore; nothing is written until "
            "every cache has been listed again");
}

}  // namespace

void RestoreGuard::add(informer::Reflector& reflector, bool required) {
  members_.push_back({&reflector, required});
  reflector.on_health([this] { changed_.notify_all(); });
  reflector.on_discontinuity([this, required](informer::Reflector::Discontinuity discontinuity) {
    if (required) suspect(discontinuity);
  });
}

void RestoreGuard::suspect(informer::Reflector::Discontinuity discontinuity) {
  if (discontinuity == informer::Reflector::Discontinuity::Interrupted) {
    must_check_ = true;
  } else {
    log_restore();
    must_relist_ = must_relist_ || !relisting();
  }
  if (trusted()) state_ = State::Checking;
  changed_.notify_all();
}

http::Task<void> RestoreGuard::run() {
  while (true) {
    if (std::exchange(must_relist_, false)) {
      co_await relist();
    } else if (std::exchange(must_check_, false)) {
      co_await check();
    } else {
      state_ = State::Trusted;
      changed_.notify_all();
      while (trusted()) co_await changed_.wait();
    }
  }
}

http::Task<void> RestoreGuard::until_trusted() {
  while (!trusted()) co_await changed_.wait();
}

http::Task<void> RestoreGuard::check() {
  state_ = State::Checking;
  const std::string ours = newest_version();
  for (auto pause = kFirstCheckPause;; pause = std::min(pause * 2, kLongestCheckPause)) {
    const auto theirs = co_await server_version();
    if (theirs) {
      if (!informer::is_older(*theirs, ours)) co_return;
      log_restore();
      must_relist_ = true;
      co_return;
    }
    // A server that only sheds load has not been away.
    if (theirs.error().code != 429) must_relist_ = true;
    co_await http::sleep_for(pause);
  }
}

/// Any collection will do, so that trouble with one of them does not stop every write. The smallest comes
/// first, as a server may go through all of a collection to answer.
http::Task<kube::Result<std::string>> RestoreGuard::server_version() {
  kube::Result<std::string> version;
  std::vector<Member> members = members_;
  std::ranges::stable_sort(members, {}, [](const Member& member) { return member.reflector->size(); });
  for (const Member& member : members) {
    if (!member.required) continue;
    version = co_await member.reflector->server_version();
    if (version || version.error().code == 429) break;
  }
  co_return version;
}

http::Task<void> RestoreGuard::relist() {
  state_ = State::Relisting;
  must_check_ = false;
  for (const Member& member : members_) member.reflector->reset();
  const auto done = [](const Member& member) {
    return member.reflector->synced() || (!member.required && member.reflector->health().failure);
  };
  while (!std::ranges::all_of(members_, done)) co_await changed_.wait();
  for (const auto& handler : relisted_handlers_) handler();
}

std::string RestoreGuard::newest_version() const {
  std::string newest = "0";
  for (const Member& member : members_) {
    // A cache that has failed since a restore still has a version from before it.
    const std::string& version = member.reflector->resource_version();
    if (member.reflector->synced() && informer::is_older(newest, version)) newest = version;
  }
  return newest;
}

}  // namespace lbo::runtime
