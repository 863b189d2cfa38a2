#pragma once

#include <string_view>

#include "operator/inventory/document/collector.hpp"
#include "operator/inventory/document/refusal.hpp"

namespace lbo::inventory::document {

/// The text breaks JSON's syntax, rather than a limit or the shape of an inventory.
struct NotJson : Refusal {
  using Refusal::Refusal;
};

// Each takes the result of `decode_text`, and throws a `Refusal`.
void read_csv(std::string_view text, Collector& hosts);
void read_json(std::string_view text, Collector& hosts);
void read_yaml(std::string_view text, Collector& hosts);

}  // namespace lbo::inventory::document
