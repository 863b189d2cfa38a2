#include "informer/http/pool.hpp"

namespace informer::http {

namespace {

constexpr std::size_t kMaxIdle = 64;

}  // namespace

std::shared_ptr<Connection> Pool::take() {
  drop_expired();
  while (!idle_.empty()) {
    auto connection = std::move(idle_.back().connection);
    idle_.pop_back();
    if (connection->quiet()) return connection;
  }
  return nullptr;
}

void Pool::put(std::shared_ptr<Connection> connection) {
  if (idle_.size() == kMaxIdle) idle_.pop_front();
  idle_.emplace_back(std::move(connection), Deadline::clock::now() + idle_limit_);
  sweep_later();
}

void Pool::drop_expired() {
  const Deadline now = Deadline::clock::now();
  while (!idle_.empty() && idle_.front().expiry <= now) idle_.pop_front();
}

void Pool::sweep_later() {
  if (sweep_due_ || idle_.empty()) return;
  sweep_due_ = true;
  sweeper_.expires_at(idle_.front().expiry);
  sweeper_.async_wait([weak = weak_from_this()](boost::system::error_code) {
    if (const auto self = weak.lock()) {
      self->sweep_due_ = false;
      self->drop_expired();
      self->sweep_later();
    }
  });
}

}  // namespace informer::http
