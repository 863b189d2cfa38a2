#pragma once

#include <deque>
#include <memory>

#include <boost/asio/steady_timer.hpp>

#include "informer/http/connection.hpp"

namespace informer::http {

/// Idle connections. The most recent is used first, so that those left over from a burst expire.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  Pool(const Executor& executor, Duration idle_limit) : sweeper_(executor), idle_limit_(idle_limit) {}

  /// Null if none is alive.
  [[nodiscard]] std::shared_ptr<Connection> take();
  void put(std::shared_ptr<Connection> connection);
  void clear() { idle_.clear(); }

 private:
  struct Idle {
    std::shared_ptr<Connection> connection;
    Deadline expiry;
  };
  void drop_expired();
  void sweep_later();

  boost::asio::steady_timer sweeper_;
  Duration idle_limit_;
  /// Oldest first.
  std::deque<Idle> idle_;
  bool sweep_due_ = false;
};

}  // namespace informer::http
