#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/container/flat_set.hpp>

#include "informer/indexer.hpp"
#include "operator/api/condition.hpp"
#include "operator/api/custom_object.hpp"
#include "operator/nodes/label_view.hpp"

namespace lbo::nodes {

using NodeNames = informer::KeySet;
/// For a set that each source has, that may hold every node, and that is filled in order.
using DenseNodeNames = boost::container::flat_set<std::string>;

/// A node, as the board shows it to a source.
struct ObservedNode {
  const api::Node& node;
  const LabelView& labels;
  /// The node's ledger names this source, or the node carries its reserved marks.
  bool held = false;
};

/// Says which nodes one version of one object claims, and with which marks. It has no I/O and no clock.
/// When the object changes, a new source replaces it on the board.
///
/// The board shows a new source every node in its scope. Later it shows a node again when the node
/// registers, when a key in `keys_read` changes on it, and when `held` changes. After each such batch it
/// calls `finish_batch`, and then asks `claim_on` for the nodes that it showed and those that were returned.
class Source {
 public:
  /// In the order in which sources apply.
  enum class Stage { Inventory, Profile, LoadBalancer };

  /// Frozen from the start if the object is invalid.
  Source(Stage stage, const kube::Resource& kind, const api::CustomObject& object);
  virtual ~Source() = default;

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] const kube::Resource& kind() const { return kind_; }
  [[nodiscard]] const informer::Object& object() const { return object_; }
  /// The object's key in its informer.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// The source's name in the ledger.
  [[nodiscard]] const std::string& id() const { return id_; }
  /// For a load balancer, the name part of its reserved label.
  [[nodiscard]] const std::string& mark() const { return mark_; }
  [[nodiscard]] bool applies_before(const Source& other) const;

  /// Why it keeps what it has and asks for nothing more, if so. The board then ignores `claim_on`.
  [[nodiscard]] const std::optional<api::Verdict>& frozen() const { return frozen_; }
  /// The claim of a frozen source, on each node that has its marks.
  [[nodiscard]] const ClaimPtr& frozen_claim() const { return frozen_claim_; }
  /// The label keys on which its claims or its status depend.
  [[nodiscard]] const std::vector<std::string>& keys_read() const { return keys_read_; }
  /// For the log: why it takes or gives up a node, such as `replaces edge-1, cordoned`. Often empty.
  [[nodiscard]] std::string remark_on(const std::string& node) const;

  /// The only nodes that it needs to be shown besides those that it holds, or null for all.
  [[nodiscard]] virtual const NodeNames* scope() const { return nullptr; }
  /// Returns whether its status may have changed, even if its claim on the node has not.
  virtual bool observe(const ObservedNode& observed) = 0;
  /// The node is gone. Returns as `observe` does.
  virtual bool forget(const std::string& node) = 0;
  /// May freeze or thaw the source. Returns the nodes whose claims changed although they were not shown.
  virtual std::vector<std::string> finish_batch(std::size_t node_count) = 0;
  /// Null for none.
  [[nodiscard]] virtual ClaimPtr claim_on(const std::string& node) const = 0;

 protected:
  void freeze(std::string reason, std::string message);
  void thaw() { frozen_.reset(); }

  // Set in constructors only: the board files a source under them.
  std::string mark_;
  ClaimPtr frozen_claim_;
  std::vector<std::string> keys_read_;
  std::map<std::string, std::string> remarks_;

 private:
  Stage stage_;
  kube::Resource kind_;
  informer::Object object_;
  kube::Time seniority_;
  std::string key_;
  std::string id_;
  std::optional<api::Verdict> frozen_;
};

}  // namespace lbo::nodes
