#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "operator/api/node.hpp"
#include "operator/nodes/claim.hpp"
#include "operator/nodes/ledger.hpp"

namespace lbo::nodes {

/// A node's labels as one source sees them: others' values, also where a source has overwritten them, and
/// those of earlier sources. So no source's choice can depend on its own marks, or on a later source's.
class LabelView {
 public:
  LabelView(const api::Node& node, std::span<const SourceClaim> earlier) : node_(node), earlier_(earlier) {}

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;

 private:
  const api::Node& node_;
  std::span<const SourceClaim> earlier_;
};

}  // namespace lbo::nodes
