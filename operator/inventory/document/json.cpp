#include <algorithm>
#include <limits>

#include <boost/json/basic_parser_impl.hpp>

#include "operator/inventory/document/formats.hpp"
#include "operator/inventory/document/list_reader.hpp"

namespace lbo::inventory::document {
namespace {

/// For Boost.JSON's event parser. simdjson would first index the whole text, at four bytes a token, which
/// for the largest document is more than the operator's memory limit.
class JsonEvents {
 public:
  using Piece = boost::json::string_view;
  using Code = boost::system::error_code;
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  explicit JsonEvents(ListReader& list) : list_(list) {}

  static bool on_document_begin(Code&) { return true; }
  static bool on_document_end(Code&) { return true; }
  static bool on_comment_part(Piece, Code&) { return true; }
  static bool on_comment(Piece, Code&) { return true; }

  bool on_array_begin(Code&) { return open(Value::Kind::List); }
  bool on_object_begin(Code&) { return open(Value::Kind::Map); }
  bool on_array_end(std::size_t, Code&) { return close(); }
  bool on_object_end(std::size_t, Code&) { return close(); }

  bool on_key_part(Piece piece, std::size_t, Code&) { return append(piece); }
  bool on_string_part(Piece piece, std::size_t, Code&) { return append(piece); }
  bool on_number_part(Piece piece, Code&) { return append(piece); }
  bool on_key(Piece piece, std::size_t, Code&) { return end_text(piece); }
  bool on_string(Piece piece, std::size_t, Code&) { return end_text(piece); }
  bool on_int64(std::int64_t, Piece piece, Code&) { return end_text(piece); }
  bool on_uint64(std::uint64_t, Piece piece, Code&) { return end_text(piece); }
  bool on_double(double, Piece piece, Code&) { return end_text(piece); }
  bool on_bool(bool value, Code&) { return end_text(value ? "true" : "false"); }
  bool on_null(Code&) {
    list_.null();
    return true;
  }

 private:
  bool open(Value::Kind container) {
    list_.open(container);
    return true;
  }
  bool close() {
    list_.close();
    return true;
  }
  bool append(Piece piece) {
    text_ += std::string_view(piece).substr(0, kMaxLinkSize + 1 - text_.size());
    return true;
  }
  bool end_text(Piece piece) {
    append(piece);
    list_.text(text_);
    text_.clear();
    return true;
  }

  ListReader& list_;
  std::string text_;
};

boost::json::parse_options lenient_options() {
  boost::json::parse_options options;
  // One level more than our limit, so that the list reader's clearer error comes first.
  options.max_depth = kMaxDepth + 1;
  options.numbers = boost::json::number_precision::none;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  options.allow_invalid_utf8 = true;
  options.allow_invalid_utf16 = true;
  return options;
}

}  // namespace

Page read_json(std::string_view text, Mapping& mapping, Collector& hosts) {
  ListReader list(mapping, hosts);
  boost::json::basic_parser<JsonEvents> parser(lenient_options(), list);
  boost::system::error_code error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (error == boost::json::error::incomplete) {
    throw NotJson("the JSON ends before its list does, so it was cut off; supply the whole document");
  }
  if (error || used < text.size()) {
    throw NotJson("line {} is not valid JSON ({}); correct it, or spec.format",
                  std::ranges::count(text.substr(0, used), '\n') + 1,
                  error ? error.message() : "text after the end of the list");
  }
  if (!list.saw_list()) throw Refusal("the document is null; write it as a list of {{hostname, labels}}");
  return list.page();
}

}  // namespace lbo::inventory::document
