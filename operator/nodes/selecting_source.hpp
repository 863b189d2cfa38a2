#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/api/node_choice.hpp"
#include "operator/nodes/source.hpp"

namespace lbo::nodes {

/// LimitExceeded, if a selector may not give `count` nodes these taints.
[[nodiscard]] std::optional<api::Verdict> past_limit(const api::NodeChoice& choice, const Claim& claim,
                                                     std::size_t count, std::size_t node_count);

/// A source that puts one claim on every node that it names or selects, within a limit.
class SelectingSource : public Source {
 public:
  SelectingSource(Stage stage, const kube::Resource& kind, const api::CustomObject& object,
                  const api::NodeChoice& choice, Claim claim);

  [[nodiscard]] const NodeNames* scope() const override {
    return choice_.selector ? nullptr : &choice_.names;
  }
  bool observe(const ObservedNode& observed) override;
  bool forget(const std::string& node) override { return matched_.erase(node) > 0; }
  std::vector<std::string> finish_batch(std::size_t node_count) override;
  [[nodiscard]] ClaimPtr claim_on(const std::string& node) const override;

  /// The registered nodes that it names or selects.
  [[nodiscard]] const DenseNodeNames& matched() const { return matched_; }
  /// The named nodes that have not registered.
  [[nodiscard]] std::vector<std::string> missing() const;
  [[nodiscard]] const api::NodeChoice& choice() const { return choice_; }

 private:
  api::NodeChoice choice_;
  ClaimPtr claim_;
  DenseNodeNames matched_;
  /// The source is frozen by its limit, which a change among the nodes can lift.
  bool over_limit_ = false;
};

}  // namespace lbo::nodes
