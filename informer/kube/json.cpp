#include "informer/kube/json.hpp"

#include <simdjson.h>

namespace informer::kube {

namespace ondemand = simdjson::ondemand;

struct JsonValue::Position {
  ondemand::value value;

  bool is(ondemand::json_type type) { return value.type().value() == type; }
};

namespace {

// A lone surrogate becomes U+FFFD instead of failing the whole document.
constexpr bool kAllowReplacement = true;

boost::json::value number_tree(ondemand::value value) {
  if (std::int64_t whole = 0; value.get_int64().get(whole) == simdjson::SUCCESS) return whole;
  return value.get_double().value();
}

std::optional<boost::json::value> value_tree(ondemand::value value, int depth) {
  if (depth > kMaxJsonDepth) return std::nullopt;
  // Past the limit, go on to the end of each container, so that the parser stays in step.
  bool whole = true;
  const auto child = [&](ondemand::value inner) {
    auto tree = value_tree(inner, depth + 1);
    whole = whole && tree.has_value();
    return std::move(tree).value_or(nullptr);
  };
  boost::json::value tree;
  switch (value.type().value()) {
    case ondemand::json_type::object:
      tree.emplace_object();
      for (ondemand::field field : value.get_object()) {
        const std::string_view key = field.unescaped_key(kAllowReplacement);
        tree.get_object()[key] = child(field.value());
      }
      break;
    case ondemand::json_type::array:
      tree.emplace_array();
      for (ondemand::value item : value.get_array()) tree.get_array().push_back(child(item));
      break;
    case ondemand::json_type::string:
      tree = value.get_string(kAllowReplacement).value();
      break;
    case ondemand::json_type::number:
      tree = number_tree(value);
      break;
    case ondemand::json_type::boolean:
      tree = value.get_bool().value();
      break;
    default:
      if (!value.is_null().value()) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }
  if (!whole) return std::nullopt;
  return tree;
}

}  // namespace

void JsonValue::fields(boost::compat::function_ref<void(std::string_view, JsonValue)> visit) {
  if (!position_->is(ondemand::json_type::object)) return;
  for (ondemand::field field : position_->value.get_object()) {
    const std::string_view key = field.unescaped_key(kAllowReplacement);
    Position inner{field.value()};
    visit(key, JsonValue(inner));
  }
}

void JsonValue::items(boost::compat::function_ref<void(JsonValue)> visit) {
  if (!position_->is(ondemand::json_type::array)) return;
  for (ondemand::value item : position_->value.get_array()) {
    Position inner{item};
    visit(JsonValue(inner));
  }
}

bool JsonValue::is_array() {
  return position_->is(ondemand::json_type::array);
}

bool JsonValue::is_null() {
  return position_->is(ondemand::json_type::null);
}

std::string_view JsonValue::text() {
  if (!position_->is(ondemand::json_type::string)) return {};
  return position_->value.get_string(kAllowReplacement);
}

std::int64_t JsonValue::integer() {
  std::int64_t whole = 0;
  return position_->value.get_int64().get(whole) == simdjson::SUCCESS ? whole : 0;
}

bool JsonValue::flag() {
  return position_->is(ondemand::json_type::boolean) && position_->value.get_bool().value();
}

std::string_view JsonValue::raw() {
  return position_->value.raw_json();
}

std::optional<boost::json::value> JsonValue::tree() {
  return value_tree(position_->value, 1);
}

struct JsonParser::Buffers {
  ondemand::parser parser;
};

JsonParser::JsonParser() : buffers_(std::make_unique<Buffers>()) {}
JsonParser::~JsonParser() = default;

std::expected<void, std::string> JsonParser::read(std::string& document,
                                                  boost::compat::function_ref<void(JsonValue)> visit) {
  document.reserve(document.size() + simdjson::SIMDJSON_PADDING);
  // With some to spare, or each slightly larger page would get buffers of its own.
  if (document.size() > buffers_->parser.capacity()) {
    std::ignore = buffers_->parser.allocate(document.size() + document.size() / 8);
  }
  try {
    ondemand::document parsed =
        buffers_->parser.iterate(simdjson::padded_string_view(document, document.capacity()));
    JsonValue::Position root{parsed.get_value()};
    visit(JsonValue(root));
    if (!parsed.at_end()) return std::unexpected("invalid JSON: text after the end of the document");
  } catch (const simdjson::simdjson_error& error) {
    return std::unexpected(std::string("invalid JSON: ") + error.what());
  }
  return {};
}

std::expected<boost::json::value, std::string> parse_json(std::string document) {
  std::optional<boost::json::value> tree;
  if (auto read = JsonParser().read(document, [&](JsonValue root) { tree = root.tree(); }); !read) {
    return std::unexpected(read.error());
  }
  if (!tree) return std::unexpected("JSON nested deeper than " + std::to_string(kMaxJsonDepth));
  return std::move(*tree);
}

}  // namespace informer::kube
