#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "operator/loadbalancer/dedication.hpp"
#include "operator/loadbalancer/health.hpp"
#include "operator/loadbalancer/membership.hpp"

namespace lbo::loadbalancer {

/// A LoadBalancer that keeps `replicas` healthy nodes among those that its selector matches.
class Pool final : public Dedication {
 public:
  /// `previous` is the pool of the object's last spec, if that was one.
  Pool(const api::LoadBalancer& balancer, const api::AllowedNamespaces& allowed, const Pool* previous);

  bool observe(const nodes::Sighting& sighting) override;
  bool forget(const std::string& node) override;
  std::vector<std::string> decide(const nodes::Situation& situation) override;
  [[nodiscard]] nodes::ClaimPtr claim_on(const std::string& node) const override;
  [[nodiscard]] bool is_bound_to_take(const std::string& /*node*/,
                                      const nodes::LabelView& /*labels*/) const override {
    return false;
  }
  [[nodiscard]] std::optional<api::Time> next_decision() const override;
  [[nodiscard]] std::string motive(const std::string& node) const override;

  [[nodiscard]] std::size_t desired() const override { return replicas_; }
  [[nodiscard]] std::optional<api::Verdict> shortfall() const override;
  [[nodiscard]] std::string explain(const std::string& node, const nodes::LabelView& labels) const override;

  std::vector<Failover> take_failovers() { return membership_.take_completed(); }
  /// `edge-3 replaces edge-1, not Ready for 30s`.
  [[nodiscard]] std::string tell(const Failover& failover) const;

 private:
  void assess(const std::string& node, api::Time now);
  void drop_candidate(const std::string& node);
  void adopt_from_status();

  std::size_t replicas_;
  std::string spread_by_;
  std::chrono::nanoseconds failover_after_;
  std::string label_;

  Membership membership_;
  Candidates candidates_;
  std::map<std::string, Health> health_;
  /// The candidates whose standing will change by time alone, and when.
  std::map<std::string, api::Time> timers_;
  /// Until its first decision, a pool with no memory takes the nodes that it holds as members.
  bool adopting_;
  std::vector<std::string> in_status_;
  bool changed_ = true;
  std::size_t node_count_ = 0;
};

/// A `Pool` or a plain `Dedication`. `previous` is the source of the object's last spec, or null.
[[nodiscard]] std::shared_ptr<Dedication> make_source(const api::LoadBalancer& balancer,
                                                      const api::AllowedNamespaces& allowed,
                                                      const nodes::Source* previous = nullptr);

}  // namespace lbo::loadbalancer
