#include "operator/agent/protocol/router.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace lbo::agent {
namespace {

using namespace std::chrono_literals;

constexpr int kBand = 64;
/// Within a band. 0 and 255 have meanings of their own, and 1 loses to every other holder.
constexpr int kYieldingTerm = 1;
constexpr int kFirstTerm = 2;
constexpr int kLastTerm = 62;
/// About 5 ms of skew for each rank at the default interval.
constexpr int kRankStep = 12;
constexpr unsigned kLastRank = 5;

constexpr Duration kSettle = 25ms;
/// Two holders repeat their claims no faster than this.
constexpr Duration kClaimGap = 100ms;
constexpr Duration kClaimsLast = 2s;
constexpr Duration kClaimsForgotten = 4s;

int band_floor(Fitness fitness) {
  return std::to_underlying(fitness) * kBand;
}

MoveReason reason_to_replace(std::uint8_t priority) {
  using enum MoveReason;
  static constexpr std::array kByBand{ProxyDown, ProxyUnready, HolderLeaving, Rebalance};
  return priority == 0 ? HolderResigned : kByBand.at(priority / kBand);
}

}  // namespace

Router::Router(const Ip& self, const Candidacy& candidacy, Instant now)
    : self_(self), candidacy_(candidacy), holder_interval_(candidacy.interval) {
  wait_for_adverts(now);
  if (!candidacy.alone) return;
  probe_at_ = Instant::max();
  take_over_at_ = now;
}

Actions Router::on_candidacy(const Candidacy& candidacy, Instant now) {
  const Candidacy before = std::exchange(candidacy_, candidacy);
  if (candidacy == before) return {};
  if (active()) {
    advertise_at_ = now;
    return as_active(now);
  }
  if (predecessor_ && (candidacy.fitness < before.fitness || !candidacy.may_preempt)) wait_for_adverts(now);
  return {};
}

Actions Router::on_advert(const Ip& from, std::uint8_t priority, Duration interval, Instant now) {
  Actions actions;
  claims_.reset();
  if (active()) {
    if (std::pair(priority, from) < std::pair(this->priority(now), self_)) {
      advertise_at_ = now;
      actions = as_active(now);
      actions.announce = holds();
      return actions;
    }
    if (holds()) actions.concede_to = from;
    step_down(now);
  }

  holder_interval_ = interval;
  if (priority != 0) term_ = static_cast<std::uint8_t>(priority % kBand);
  if (priority != 0 && !preempts(priority)) {
    wait_for_adverts(now);
    reason_ = MoveReason::HolderSilent;
  } else if (predecessor_ != from) {
    predecessor_ = from;
    reason_ = reason_to_replace(priority);
    take_over_at_ = now + skew();
    probe_at_ = Instant::max();
    probing_ = false;
  }
  return actions;
}

Actions Router::on_claim(const Mac& mac, const Ip& peer, Instant now) {
  if (!holds() && !probing_) return {};
  claims_ = Claims{mac, claims_ ? claims_->first : now, now};
  if (!holds()) {
    wait_for_adverts(now);
    reason_ = MoveReason::HolderSilent;
    return {};
  }
  // No advert will settle this. The lower address gives way, or the higher if the other does not.
  const Duration patience = (self_ < peer ? 3 : 15) * std::max(candidacy_.interval, kClaimGap);
  if (now - claims_->first < patience) return {.announce = true};
  step_down(now);
  return {};
}

void Router::on_traffic(Instant now) {
  // When a cable comes back, traffic and the true holder's adverts arrive together, and the adverts must win.
  if (may_be_cut_off()) trusted_from_ = now + 2 * candidacy_.interval;
}

Actions Router::on_deadline(Instant now) {
  return active() ? as_active(now) : as_backup(now);
}

Actions Router::resign() const {
  return active() ? Actions{.advertise = 0} : Actions{};
}

Instant Router::deadline() const {
  if (state_ == State::Backup) return std::min(take_over_at_, probe_at_);
  return state_ == State::Settling ? std::min(advertise_at_, hold_at_) : advertise_at_;
}

std::optional<Mac> Router::conflicting_mac() const {
  if (!claims_ || claims_->last - claims_->first < std::max(kClaimsLast, 3 * candidacy_.interval)) {
    return std::nullopt;
  }
  return claims_->mac;
}

std::uint8_t Router::priority(Instant now) const {
  const bool yields = candidacy_.yields || now < trusted_from_;
  return static_cast<std::uint8_t>(band_floor(candidacy_.fitness) + (yields ? kYieldingTerm : term_));
}

/// A backup sends no advert, so its priority shows only here.
Duration Router::skew() const {
  const int rank = static_cast<int>(std::min(candidacy_.rank, kLastRank));
  return holder_interval_ * (256 - (band_floor(candidacy_.fitness) + kLastTerm - kRankStep * rank)) / 256;
}

bool Router::preempts(std::uint8_t priority) const {
  return candidacy_.may_preempt &&
         priority < band_floor(candidacy_.fitness) + (candidacy_.invited ? kFirstTerm : 0);
}

void Router::wait_for_adverts(Instant now) {
  predecessor_.reset();
  probing_ = false;
  probe_at_ = now + 2 * holder_interval_;
  take_over_at_ = now + 3 * holder_interval_ + skew();
}

void Router::step_down(Instant now) {
  state_ = State::Backup;
  wait_for_adverts(now);
}

Actions Router::as_backup(Instant now) {
  if (now >= probe_at_ && (!probing_ || now < take_over_at_)) {
    const Duration gap = holder_interval_ / 2;
    // If this process was stalled, the holder may have been too, and must have time to answer.
    if (!probing_) take_over_at_ = std::max(take_over_at_, now + gap * 3 / 2);
    probing_ = true;
    probe_at_ = now + gap;
    return {.probe = true};
  }
  if (now < take_over_at_) return {};

  const bool replaces_live_holder = std::exchange(predecessor_, std::nullopt).has_value();
  state_ = State::Settling;
  probing_ = false;
  claims_.reset();
  term_ =
      static_cast<std::uint8_t>(std::clamp(term_ + (replaces_live_holder ? 0 : 1), kFirstTerm, kLastTerm));
  trusted_from_ = replaces_live_holder || candidacy_.alone ? now : Instant::max();
  advertise_at_ = now;
  hold_at_ = replaces_live_holder ? now + kSettle : now;
  return as_active(now);
}

Actions Router::as_active(Instant now) {
  Actions actions;
  if (claims_ && now - claims_->last > kClaimsForgotten) claims_.reset();
  if (now >= advertise_at_) {
    actions.advertise = priority(now);
    advertise_at_ = next_tick(now, candidacy_.interval);
  }
  if (now >= hold_at_) state_ = State::Holding;
  return actions;
}

}  // namespace lbo::agent
