#pragma once

#include <string>
#include <vector>

namespace lbo::api {

/// Where a document keeps what an inventory needs: a HostInventory's `spec.fields`, with its format's
/// defaults filled in. Each place is a CSV heading, or a dotted path in JSON and YAML.
struct InventoryFields {
  struct Label {
    /// A `*` in it stands for each item that the path finds.
    std::string key;
    std::string path;

    [[nodiscard]] bool is_pattern() const { return key.contains('*'); }
  };

  std::string hostname = "hostname";
  /// If there are none, the document names the label keys itself.
  std::vector<Label> labels;
  bool slugify = false;
  /// The list of hosts. Empty if the list is the whole document.
  std::string items;
  /// The URL of the next page.
  std::string next;

  // The format sets the rest. The spec cannot.
  /// How many entries all pages hold together.
  std::string total;
  /// What tells one entry from all others.
  std::string id;
  /// Only the query of `next` counts. Behind a reverse proxy, the server does not know its own URL.
  bool next_is_query = false;
  /// An object with a `value` and a `label` stands for its value, as NetBox writes a choice.
  bool has_choices = false;
};

}  // namespace lbo::api
