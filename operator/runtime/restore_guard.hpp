#pragma once

#include <functional>
#include <string>
#include <vector>

#include "informer/http/signal.hpp"
#include "informer/reflector.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::runtime {

/// Notices that etcd was restored from a snapshot. The API server gives no sign of that: a watch from a
/// version that no longer exists waits in silence, and later goes on as if nothing had been undone.
///
/// A restore interrupts the watches, so after any interruption the guard asks for the server's version. If
/// that has gone back, every cache is listed again. So they are if the server was down, because the new
/// history may have passed our version by the time that it answers.
class RestoreGuard {
 public:
  explicit RestoreGuard(const http::Executor& executor) : changed_(executor) {}

  /// An optional cache is listed again with the others, but is not waited for once it fails.
  void add(informer::Reflector& reflector, bool required);
  /// See `Caches::on_relisted`.
  void on_relisted(std::function<void()> handler) { relisted_handlers_.push_back(std::move(handler)); }
  /// Runs until it is cancelled.
  http::Task<void> run();

  /// False from an interruption until the caches are known to match the server's history.
  [[nodiscard]] bool trusted() const { return state_ == State::Trusted; }
  [[nodiscard]] bool relisting() const { return state_ == State::Relisting; }
  http::Task<void> until_trusted();

 private:
  enum class State { Trusted, Checking, Relisting };
  struct Member {
    informer::Reflector* reflector;
    bool required;
  };

  void suspect(informer::Reflector::Discontinuity discontinuity);
  http::Task<void> check();
  http::Task<kube::Result<std::string>> server_version();
  http::Task<void> relist();
  [[nodiscard]] std::string newest_version() const;

  std::vector<Member> members_;
  std::vector<std::function<void()>> relisted_handlers_;
  http::Signal changed_;
  State state_ = State::Trusted;
  bool must_check_ = false;
  bool must_relist_ = false;
};

}  // namespace lbo::runtime
