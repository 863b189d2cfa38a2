#pragma once

#include <expected>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "informer/kube/symbol.hpp"
#include "operator/api/names.hpp"

namespace lbo::nodes {

/// Which source owns which of a node's labels, taints and annotations. It is stored on the node as
/// `{"version":1,"sources":{"NodeProfile/edge":{"labels":["key"],"taints":["key:Effect"]}}}`.
/// Version 2 adds `annotations` to a source's entry. Version 3 adds `"originals":{"labels":{"key":"value"}}`
/// beside `sources`. A node gets the oldest version that will do, so that older releases can still read it.
struct Ledger {
  static constexpr int kNewestVersion = 3;

  using Keys = std::set<std::string, std::less<>>;
  struct Entry {
    Keys labels;
    Keys taints;
    Keys annotations;
    friend bool operator==(const Entry&, const Entry&) = default;
  };
  /// One of the members of `Entry`.
  using Section = Keys Entry::*;

  using Values = std::map<std::string, std::string, std::less<>>;
  /// The values that others had set before a source overwrote them, to be put back on release. Each key has
  /// an owner, which may change while the value stays.
  struct Originals {
    Values labels;
    Values taints;
    Values annotations;
    friend bool operator==(const Originals&, const Originals&) = default;
  };

  std::map<std::string, Entry, std::less<>> sources;
  Originals originals;

  /// No text is an empty ledger. Anything that this version would not write itself is an error.
  static std::expected<Ledger, std::string> parse(std::string_view text);
  /// The oldest that can express it.
  [[nodiscard]] int version() const;
  /// Empty for an empty ledger.
  [[nodiscard]] std::string to_string() const;

  /// The owning source's id, or empty.
  [[nodiscard]] std::string_view owner(Section section, std::string_view key) const;

  [[nodiscard]] Values& originals_in(Section section);
  [[nodiscard]] const Values& originals_in(Section section) const;

  friend bool operator==(const Ledger& a, const Ledger& b) {
    return a.sources == b.sources && a.originals == b.originals;
  }

  /// The owner of each label key, as `parse` found it. Selectors ask for every node and every source.
  std::map<std::string, std::string, std::less<>> label_owners;
};

/// Whether a ledger that we wrote has originals, without parsing it.
[[nodiscard]] bool has_originals(std::string_view ledger_text);

using ParsedLedger = std::expected<Ledger, std::string>;

/// `Ledger::parse` through a small cache, as many nodes carry the same text.
[[nodiscard]] std::shared_ptr<const ParsedLedger> read_ledger(const kube::Symbol& text);

/// `LoadBalancer/web/public`: the kind, then the object's key.
[[nodiscard]] std::string source_id(const kube::Resource& kind, std::string_view key);
/// An id as people write it: `LoadBalancer web/public`.
[[nodiscard]] std::string source_title(std::string_view id);

}  // namespace lbo::nodes
