#pragma once

#include <optional>
#include <string>

#include "operator/api/load_balancer.hpp"
#include "operator/nodes/selecting_source.hpp"

namespace lbo::loadbalancer {

/// A LoadBalancer as a source: its label and taint on every node that it names or selects.
class Dedication : public nodes::SelectingSource {
 public:
  Dedication(const api::LoadBalancer& balancer, const api::AllowedNamespaces& allowed);

  [[nodiscard]] std::string_view mark() const override { return mark_; }
  [[nodiscard]] nodes::ClaimPtr frozen_claim() const override { return frozen_claim_; }

  [[nodiscard]] bool is_bound_to_take(const std::string& node,
                                      const nodes::LabelView& labels) const override {
    return !frozen() && matches(node, labels);
  }

  /// How many nodes it should have.
  [[nodiscard]] virtual std::size_t desired() const;
  /// Why it cannot have them all, if so.
  [[nodiscard]] virtual std::optional<api::Verdict> shortfall() const;
  /// Why it does or does not take a node.
  [[nodiscard]] virtual std::string explain(const std::string& node, const nodes::LabelView& labels) const;

 private:
  std::string mark_;
  nodes::ClaimPtr frozen_claim_;
};

}  // namespace lbo::loadbalancer
