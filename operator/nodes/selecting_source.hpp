#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/api/node_choice.hpp"
#include "operator/nodes/source.hpp"

namespace lbo::nodes {

/// A source that picks its nodes by name or by selector, within a limit.
class SelectingSource : public Source {
 public:
  SelectingSource(Stage stage, const kube::Resource& kind, const api::CustomObject& object,
                  const api::NodeChoice& choice, Claim claim);

  [[nodiscard]] const NodeNames* scope() const override {
    return choice_.selector ? nullptr : &choice_.names;
  }
  bool observe(const Sighting& sighting) override;
  bool forget(const std::string& node) override { return matched_.erase(node) > 0; }
  std::vector<std::string> decide(const Situation& situation) override;
  [[nodiscard]] ClaimPtr claim_on(const std::string& node) const override;

  /// The registered nodes that it names or selects.
  [[nodiscard]] const NodeNames& matched() const { return matched_; }
  /// The named nodes that have not registered.
  [[nodiscard]] std::vector<std::string> missing() const;
  [[nodiscard]] const api::NodeChoice& choice() const { return choice_; }

 protected:
  [[nodiscard]] bool matches(const std::string& node, const LabelView& labels) const;
  [[nodiscard]] const ClaimPtr& claim() const { return claim_; }
  /// Whether it is frozen for a reason that no change among the nodes can lift.
  [[nodiscard]] bool frozen_for_good() const;
  /// Freezes it if claiming `count` nodes is past its limit, else thaws it. Returns whether it may go on.
  bool apply_limit(std::size_t count, std::size_t node_count);

 private:
  api::NodeChoice choice_;
  ClaimPtr claim_;
  NodeNames matched_;
};

}  // namespace lbo::nodes
