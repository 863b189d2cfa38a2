#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/compat/function_ref.hpp>

#include "informer/indexer.hpp"
#include "operator/api/condition.hpp"
#include "operator/api/custom_object.hpp"
#include "operator/nodes/label_view.hpp"

namespace lbo::nodes {

using NodeNames = informer::KeySet;

/// A node, as the board shows it to a source.
struct Sighting {
  const api::Node& node;
  const LabelView& labels;
  /// The node's ledger names this source, or the node carries its reserved marks.
  bool held = false;
  /// The API server refused the last write to this node.
  bool refuses_writes = false;
  api::Time now;
};

struct Situation {
  api::Time now;
  std::size_t node_count = 0;
  /// Whether a load balancer other than the asking source uses a node.
  boost::compat::function_ref<bool(const std::string& node)> used_by_other;
};

/// One version of one object that claims nodes: a pure model, with no I/O. When the object changes, a new
/// source replaces it on the board.
///
/// The board shows a new source every node in its scope, and later each one that changes. After each such
/// batch, which may be empty, it calls `decide`, and then asks `claim_on` for the nodes shown or returned.
class Source {
 public:
  /// In the order in which sources apply.
  enum class Stage { Inventory, Profile, LoadBalancer };

  /// Frozen from the start if the object is invalid.
  Source(Stage stage, const kube::Resource& kind, const api::CustomObject& object);
  virtual ~Source() = default;

  [[nodiscard]] Stage stage() const { return stage_; }
  /// The object's key in its informer.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// Its name in the ledger.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] bool applies_before(const Source& other) const;

  /// Why it keeps what it has and asks for nothing more, if so. The board then ignores `claim_on`.
  [[nodiscard]] const std::optional<api::Verdict>& frozen() const { return frozen_; }

  /// The only nodes that it can want, or null for any. At first it is also shown those that it holds.
  [[nodiscard]] virtual const NodeNames* scope() const { return nullptr; }
  /// Returns whether its status may have changed, although it has no claim on the node.
  virtual bool observe(const Sighting& sighting) = 0;
  /// The node is gone. Returns as `observe` does.
  virtual bool forget(const std::string& node) = 0;
  /// Returns the nodes whose claims changed for another reason than their being shown. It is called often,
  /// so it must cost next to nothing when nothing changed. It may freeze or thaw the source.
  virtual std::vector<std::string> decide(const Situation& situation) = 0;
  /// Null for none.
  [[nodiscard]] virtual ClaimPtr claim_on(const std::string& node) const = 0;

  /// Whether it will take the node whatever the other nodes are like. It may be asked before it is shown any.
  [[nodiscard]] virtual bool is_bound_to_take(const std::string& /*node*/,
                                              const LabelView& /*labels*/) const {
    return false;
  }
  /// When `decide` may have something new to say with no node having changed.
  [[nodiscard]] virtual std::optional<api::Time> next_decision() const { return std::nullopt; }
  /// The name part of its reserved label, if it has one.
  [[nodiscard]] virtual std::string_view mark() const { return {}; }
  /// What stands in for its claims while it is frozen.
  [[nodiscard]] virtual ClaimPtr frozen_claim() const;
  /// Why it takes or gives up a node, where there is more to say than its name: `replaces edge-1, cordoned`.
  [[nodiscard]] virtual std::string motive(const std::string& /*node*/) const { return {}; }

 protected:
  void freeze(std::string reason, std::string message);
  void thaw() { frozen_.reset(); }

 private:
  Stage stage_;
  api::Time seniority_;
  std::string key_;
  std::string id_;
  std::optional<api::Verdict> frozen_;
};

}  // namespace lbo::nodes
