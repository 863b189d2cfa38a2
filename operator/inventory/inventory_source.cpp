#include "operator/inventory/inventory_source.hpp"

#include <algorithm>
#include <format>
#include <iterator>
#include <ranges>

#include "informer/http/text.hpp"
#include "operator/api/text.hpp"

namespace lbo::inventory {
namespace {

constexpr std::size_t kRemovalsAlwaysAllowed = 3;
constexpr std::size_t kLongestRefusedKey = 128;

template <std::ranges::range Range, class Name>
std::string names_of(const Range& range, Name name) {
  return api::sample_of(range | std::views::transform(name) | std::ranges::to<std::vector<std::string>>());
}

document::Document::Keys refused_keys_of(const document::Document& document) {
  document::Document::Keys keys;
  for (const std::string& key : document.refused_keys)
    keys.insert(http::bounded_text(key, kLongestRefusedKey));
  return keys;
}

document::Document::Keys refused_keys_in(const boost::json::object& status) {
  document::Document::Keys keys;
  const boost::json::value* const list = status.if_contains("refusedKeys");
  if (list == nullptr || !list->is_array()) return keys;
  for (const boost::json::value& key : list->get_array()) {
    if (key.is_string()) keys.emplace(key.get_string());
  }
  return keys;
}

}  // namespace

InventorySource::InventorySource(const api::HostInventory& inventory, const std::optional<Reading>& reading,
                                 const SelectorGuard& guard, const InventorySource* previous)
    : Source(Stage::Inventory, api::kHostInventories, inventory),
      inventory_(inventory),
      guard_(guard),
      refused_keys_(previous != nullptr ? previous->refused_keys_ : refused_keys_in(inventory.status)) {
  if (inventory.invalid) return;
  if (!reading) {
    fetching_ = true;
    freeze_with(frozen_for(Freeze::Fetching, "the document has not been read yet"));
  } else if (!*reading) {
    freeze_with(frozen_for(reading->error().reason, reading->error().message));
  } else {
    document_ = **reading;
    std::ranges::set_difference(refused_keys_of(*document_), refused_keys_,
                                std::back_inserter(newly_refused_));
  }
}

const nodes::NodeNames* InventorySource::scope() const {
  static const nodes::NodeNames none;
  return document_ ? nullptr : &none;
}

InventorySource::Hosts InventorySource::hosts_named(std::string_view name) const {
  if (!document_) return {};
  const Hosts namesakes =
      std::ranges::equal_range(document_->hosts, document::short_name(name), {},
                               [](const document::Host& host) { return document::short_name(host.name); });
  if (inventory_.match_short_names) return namesakes;
  return std::ranges::equal_range(namesakes, name, {}, &document::Host::name);
}

const InventorySource::Matches& InventorySource::matches_of(Hosts hosts) const {
  static const Matches none;
  const auto found = hosts.empty() ? matches_.end() : matches_.find(hosts.data());
  return found == matches_.end() ? none : found->second;
}

std::vector<std::string> InventorySource::adoptable_labels(const api::Node& node) const {
  std::vector<std::string> keys;
  if (inventory_.format != "rancher") return keys;
  for (const kube::Symbol& key : node.rancher_labels) {
    if (!kube::label_key_problem(key.view()) && !inventory_.forbids(key.view())) keys.push_back(key.str());
  }
  return keys;
}

bool InventorySource::observe(const nodes::ObservedNode& observed) {
  if (!document_) return false;
  const std::string& node = observed.node.name;
  if (observed.held && !accepted_ && !newly_refused_.empty()) note_vanished_keys(observed.node);
  if (const Hosts hosts = hosts_named(node); !hosts.empty()) {
    return match(hosts, {node, observed.held, adoptable_labels(observed.node)});
  }
  const bool changed = observed.held ? dropped_.insert(node).second : dropped_.erase(node) > 0;
  counts_changed_ = counts_changed_ || changed;
  return changed;
}

bool InventorySource::match(Hosts hosts, Match seen) {
  Matches& matches = matches_[hosts.data()];
  auto at = std::ranges::lower_bound(matches, seen.node, {}, &Match::node);
  const bool is_new = at == matches.end() || at->node != seen.node;
  if (is_new) {
    requeue_sole_match(matches);
    at = matches.emplace(at);
  }
  if (at->held != seen.held) {
    held_matches_ = seen.held ? held_matches_ + 1 : held_matches_ - 1;
    counts_changed_ = true;
  }
  *at = std::move(seen);
  return is_new;
}

bool InventorySource::forget(const std::string& node) {
  const Hosts hosts = hosts_named(node);
  if (dropped_.erase(node) > 0) return counts_changed_ = true;
  if (!std::ranges::contains(matches_of(hosts), node, &Match::node)) return false;

  Matches& matches = matches_.at(hosts.data());
  const auto at = std::ranges::find(matches, node, &Match::node);
  if (at->held) --held_matches_;
  matches.erase(at);
  requeue_sole_match(matches);
  if (matches.empty()) matches_.erase(hosts.data());
  return counts_changed_ = true;
}

/// A second node with the same short name makes the first one's match ambiguous, and its going undoes that.
void InventorySource::requeue_sole_match(const Matches& matches) {
  if (matches.size() == 1) reconsidered_.push_back(matches.front().node);
}

std::vector<std::string> InventorySource::finish_batch(std::size_t /*node_count*/) {
  if (std::exchange(counts_changed_, false) && document_ && !accepted_) check_document();
  return std::exchange(reconsidered_, {});
}

/// Each check goes by what is stored in the cluster, so a restart comes to the same verdict.
void InventorySource::check_document() {
  std::optional<api::Verdict> refusal = check_dropped_hosts();
  guarded_ = false;
  if (!refusal) {
    refusal = check_keys();
    guarded_ = refusal.has_value();
  }
  if (refusal) return freeze_with(std::move(*refusal));
  accepted_ = true;
  refused_keys_ = refused_keys_of(*document_);
  thaw();
}

std::optional<api::Verdict> InventorySource::check_dropped_hosts() const {
  const std::size_t held = held_matches_ + dropped_.size();
  const std::size_t limit = std::max(kRemovalsAlwaysAllowed, inventory_.max_removals.of(held));
  if (document_->hosts.empty() && held > 0) {
    return frozen_for(
        Freeze::EmptyDocument,
        std::format("the document lists no hosts, but the inventory has labels on {}; restore the document, "
                    "or delete the HostInventory to remove them all",
                    api::counted(held, "node")));
  }
  if (dropped_.size() <= limit) return std::nullopt;
  return frozen_for(
      Freeze::LimitExceeded,
      std::format("the document drops {} of {} labelled hosts ({}), and spec.maxRemovals ({}) allows {}; "
                  "restore them, or set spec.maxRemovals to {} to go ahead",
                  dropped_.size(), held, names_of(dropped_, std::identity()),
                  inventory_.max_removals.to_string(), limit, dropped_.size()));
}

std::optional<api::Verdict> InventorySource::check_keys() const {
  return guard_.check(*this).or_else([this] { return check_vanished_keys(); });
}

std::optional<api::Verdict> InventorySource::check_vanished_keys() const {
  if (vanished_keys_.empty()) return std::nullopt;
  const auto quoted = [](const std::string& key) { return std::format("\"{}\"", key); };
  return frozen_for(
      Freeze::KeyRenamed,
      std::format(
          "no host has {} any more, and the new key {} is refused, which looks like a renamed heading; "
          "restore the heading, or map the new one in spec.fields.labels. To drop the labels, remove the "
          "new heading too",
          names_of(vanished_keys_, std::identity()), names_of(newly_refused_, quoted)));
}

void InventorySource::note_vanished_keys(const api::Node& node) {
  const auto ledger = nodes::read_ledger(node.ledger);
  if (!*ledger || !(*ledger)->sources.contains(id())) return;
  for (const std::string& key : (*ledger)->sources.at(id()).labels) {
    // A key that the spec has just forbidden is still in the document, and is meant to go.
    if (!document_->has_key(key) && !inventory_.forbids(key)) vanished_keys_.insert(key);
  }
}

void InventorySource::freeze_with(api::Verdict verdict) {
  freeze(std::move(verdict.reason), std::move(verdict.message));
}

std::shared_ptr<InventorySource> InventorySource::rechecked() const {
  if (!guarded_ || check_keys() == frozen()) return nullptr;
  return std::make_shared<InventorySource>(inventory_, Reading(document_), guard_, this);
}

bool InventorySource::labels(const std::string& node) const {
  const Hosts hosts = hosts_named(node);
  const Matches& matches = matches_of(hosts);
  return hosts.size() == 1 && !hosts.front().disputed && matches.size() == 1 && matches.front().node == node;
}

nodes::ClaimPtr InventorySource::claim_on(const std::string& node) const {
  const Hosts hosts = hosts_named(node);
  const Matches& matches = matches_of(hosts);
  if (!std::ranges::binary_search(matches, node, {}, &Match::node)) return nullptr;
  if (!labels(node)) return frozen_claim();

  nodes::Claim claim{.adopted_labels = matches.front().adopted, .adopt = inventory_.adopt};
  for (const auto& [key, value] : document_->labels_of(hosts.front())) {
    if (value) {
      claim.labels.set(key, *value);
    } else {
      claim.kept_labels.emplace_back(key);
    }
  }
  claim.labels.shrink_to_fit();
  return std::make_shared<const nodes::Claim>(std::move(claim));
}

std::optional<HostCounts> InventorySource::host_counts() const {
  if (!document_) return std::nullopt;
  HostCounts counts{.hosts = document_->hosts.size()};
  const auto are_namesakes = [this](const document::Host& a, const document::Host& b) {
    return inventory_.match_short_names && document::short_name(a.name) == document::short_name(b.name);
  };
  for (const auto hosts : document_->hosts | std::views::chunk_by(are_namesakes)) count(hosts, counts);
  // Ambiguous names come first in the sample, as each costs a node all its labels.
  const document::Problems& others = document_->problems;
  for (const auto& [host, key, message] : others.sample) counts.problems.add(host, key, message);
  counts.problems.count += others.count - others.sample.size();
  return counts;
}

void InventorySource::count(Hosts hosts, HostCounts& counts) const {
  const Matches& matches = matches_of(hosts);
  if (hosts.size() > 1 || matches.size() > 1) {
    const std::string rivals = hosts.size() > 1 ? "hosts " + names_of(hosts, &document::Host::name)
                                                : "nodes " + names_of(matches, &Match::node);
    counts.problems.add(
        hosts.front().name, "",
        std::format("the short name is ambiguous: it fits the {}; use matchBy: name", rivals));
  } else if (!hosts.front().disputed) {
    ++(matches.empty() ? counts.waiting : counts.matched);
  }
}

}  // namespace lbo::inventory
