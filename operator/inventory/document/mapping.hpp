#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "operator/api/inventory_fields.hpp"
#include "operator/inventory/document/collector.hpp"
#include "operator/inventory/document/value.hpp"

namespace lbo::inventory::document {

/// Gives an entry the label for one text that a mapping's heading or path found. An empty text is no label.
void add_mapped(Entry& entry, const api::InventoryFields::Label& label, std::string_view text, bool slugify);

/// Reads the hosts of JSON and YAML by `spec.fields`, and notices a path that none of them has.
class Mapping {
 public:
  explicit Mapping(api::InventoryFields fields) : fields_(std::move(fields)) {}

  [[nodiscard]] const api::InventoryFields& fields() const { return fields_; }

  /// The entry points into `host`.
  [[nodiscard]] Entry entry_of(const Value& host, std::string place);
  /// Empty if the format has no ids, or the host lacks one.
  [[nodiscard]] std::string_view id_of(const Value& host) const;

  /// Throws a `Refusal` for a path that some host lacks and none has. A path that only ever ends early, at a
  /// null or an empty list, passes: no host need be in a rack, or have a tag.
  void check_paths() const;

 private:
  struct Lookup {
    std::vector<const Value*> values;
    bool through_list = false;
    /// The first map on the way that lacks the next key, and what was left of the path there.
    const Value* dead_end = nullptr;
    std::string_view rest;
  };
  struct PathUse {
    bool found = false;
    /// Describes the first host that lacked it.
    std::string first_miss;
  };

  void follow(const Value& value, std::string_view path, std::string_view place, Lookup& lookup) const;
  Lookup find(const Value& host, const std::string& path, std::string_view place);
  void add_label(Entry& entry, const Value& host, const api::InventoryFields::Label& label);

  api::InventoryFields fields_;
  std::map<std::string, PathUse> uses_;
};

}  // namespace lbo::inventory::document
