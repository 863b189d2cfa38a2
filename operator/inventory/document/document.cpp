#include "operator/inventory/document/document.hpp"

#include "operator/inventory/document/collector.hpp"
#include "operator/inventory/document/formats.hpp"
#include "operator/inventory/document/text.hpp"

namespace lbo::inventory::document {
namespace {

using FormatReader = void (*)(std::string_view text, Collector& hosts);

Document collect(FormatReader reader, std::string_view text, const KeyPolicy& forbids) {
  Collector hosts(forbids);
  reader(text, hosts);
  return std::move(hosts).finish();
}

/// JSON is YAML too, but only the JSON parser can stream it.
Document collect_yaml(std::string_view text, const KeyPolicy& forbids) {
  try {
    return collect(read_json, text, forbids);
  } catch (const NotJson&) {
    return collect(read_yaml, text, forbids);
  }
}

}  // namespace

void Problems::add(std::string_view host, std::string_view key, std::string_view message) {
  ++count;
  if (sample.size() < kSampleSize) {
    sample.push_back({std::string(host), std::string(key), std::string(message)});
  }
}

std::expected<Document, std::string> read(std::string bytes, Format format, const KeyPolicy& forbids) {
  try {
    const std::string text = decode_text(std::move(bytes));
    if (format == Format::Yaml) return collect_yaml(text, forbids);
    return collect(format == Format::Csv ? read_csv : read_json, text, forbids);
  } catch (const Refusal& refusal) {
    return std::unexpected(refusal.what());
  }
}

}  // namespace lbo::inventory::document
