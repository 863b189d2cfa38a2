#include "workqueue/queue.hpp"

#include <algorithm>
#include <utility>

namespace workqueue {

Queue::Queue(Clock clock, RetryPolicy retries, Observer* observer)
    : clock_(std::move(clock)), limiter_(retries), observer_(observer) {}

void Queue::add(const std::string& key, Priority priority) {
  if (shut_down_) return;
  auto& [stored_key, state] = *states_.try_emplace(key).first;
  if (state.dirty) {
    if (priority >= state.priority) return;
    if (!state.running_since) lanes_[std::to_underlying(state.priority)].keys.erase(state.position);
  } else {
    state.dirty = true;
    state.added_at = clock_();
    if (observer_ != nullptr) observer_->added();
  }
  state.priority = priority;
  if (!state.running_since) line_up(stored_key, state);
}

void Queue::add_after(const std::string& key, Duration delay, Priority priority) {
  if (shut_down_) return;
  if (delay <= Duration::zero()) return add(key, priority);
  const TimePoint due = clock_() + delay;
  const auto [found, is_new] = delayed_.try_emplace(key, due, priority);
  Delayed& delayed = found->second;
  delayed.priority = std::min(delayed.priority, priority);
  if (!is_new) {
    if (delayed.due <= due) return;
    schedule_.erase({delayed.due, key});
    delayed.due = due;
  }
  const auto position = schedule_.emplace(due, key).first;
  if (position == schedule_.begin()) wake_();
}

void Queue::retry(const std::string& key) {
  if (observer_ != nullptr) observer_->retried();
  add_after(key, limiter_.delay_for(key, clock_()), Priority::Backlog);
}

std::optional<Queue::Item> Queue::take() {
  if (shut_down_) return std::nullopt;
  admit_due();
  Lane* const lane = next_lane();
  if (lane == nullptr) return std::nullopt;

  auto& [key, state] = *states_.find(*lane->keys.front());
  lane->keys.pop_front();
  state.dirty = false;
  state.running_since = clock_();
  if (observer_ != nullptr) observer_->started(*state.running_since - state.added_at);
  return Item(*this, key, state.added_at);
}

std::optional<TimePoint> Queue::next_due() const {
  if (shut_down_ || schedule_.empty()) return std::nullopt;
  return schedule_.begin()->first;
}

void Queue::shut_down() {
  shut_down_ = true;
}

std::size_t Queue::depth(Priority priority) const {
  return lanes_[std::to_underlying(priority)].keys.size();
}

std::vector<Duration> Queue::running_times() const {
  std::vector<Duration> times;
  const TimePoint now = clock_();
  for (const auto& [key, state] : states_) {
    if (state.running_since) times.push_back(now - *state.running_since);
  }
  return times;
}

void Queue::line_up(const std::string& key, State& state) {
  auto& keys = lanes_[std::to_underlying(state.priority)].keys;
  state.position = keys.insert(keys.end(), &key);
  if (!shut_down_) wake_();
}

void Queue::admit_due() {
  const TimePoint now = clock_();
  while (!schedule_.empty() && schedule_.begin()->first <= now) {
    const auto due = delayed_.extract(schedule_.extract(schedule_.begin()).value().second);
    add(due.key(), due.mapped().priority);
  }
}

Queue::Lane* Queue::next_lane() {
  Lane* chosen = nullptr;
  for (Lane& lane : lanes_) {
    if (lane.keys.empty()) continue;
    // One short of the limit, as the two lower lanes may run out of patience together.
    const bool overdue = lane.passed_over >= kPatience - 1;
    if (chosen == nullptr || (overdue && lane.passed_over > chosen->passed_over)) chosen = &lane;
  }
  for (Lane& lane : lanes_) {
    lane.passed_over = &lane == chosen || lane.keys.empty() ? 0 : lane.passed_over + 1;
  }
  return chosen;
}

void Queue::finish(const std::string& key) {
  const auto found = states_.find(key);
  State& state = found->second;
  if (observer_ != nullptr) observer_->finished(clock_() - *state.running_since);
  state.running_since.reset();
  if (state.dirty) {
    line_up(found->first, state);
  } else {
    states_.erase(found);
  }
}

}  // namespace workqueue
