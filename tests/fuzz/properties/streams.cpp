#include <algorithm>
#include <ranges>
#include <tuple>

#include <boost/json/serialize.hpp>

#include "informer/http/wire.hpp"
#include "informer/line_framer.hpp"
#include "informer/watch_event.hpp"
#include "operator/api/node.hpp"
#include "tests/fuzz/properties/properties.hpp"

namespace lbo::properties {

namespace {

constexpr std::size_t kLineLimit = 1500;

std::vector<std::size_t> piece_sizes(std::string_view input) {
  return {1, 2 + input.size() % 61, input.size() + 1};
}

struct Framed {
  std::vector<std::string> lines;
  bool too_long = false;
  friend bool operator==(const Framed&, const Framed&) = default;
};

Framed framed_by_splitting(std::string_view input) {
  Framed framed;
  for (const auto line : std::views::split(input, '\n')) {
    framed.too_long = line.size() > kLineLimit;
    if (framed.too_long || line.end() == input.end()) break;
    if (!line.empty()) framed.lines.emplace_back(std::string_view(line));
  }
  return framed;
}

Framed framed_in_pieces(std::string_view input, std::size_t size) {
  using Found = informer::LineFramer::Found;
  Framed framed;
  informer::LineFramer framer(kLineLimit);
  for (std::size_t at = 0; at < input.size() && !framed.too_long; at += size) {
    std::string_view piece = input.substr(at, size);
    Found found = framer.next(piece);
    for (; found == Found::Line; found = framer.next(piece)) framed.lines.push_back(framer.line());
    framed.too_long = found == Found::TooLong;
  }
  return framed;
}

/// The event, or the code of its error.
using Verdict =
    std::expected<std::tuple<informer::WatchEvent::Type, std::string, std::string, api::NodeState>, int>;

Verdict verdict_on(kube::JsonParser& parser, std::string line) {
  const auto event = informer::read_watch_event(parser, line, [](kube::JsonValue json) {
    return std::make_shared<const api::Node>(api::Node::decode(json));
  });
  if (!event) return std::unexpected(event.error().code);
  const auto& node = static_cast<const api::Node&>(*event->object);
  require(!node.resource_version.empty(), "an event gives a version to resume from");
  return std::tuple(event->type, node.key(), node.resource_version, node.state());
}

boost::json::value with_keys_reversed(const boost::json::value& value) {
  if (const auto* items = value.if_array()) {
    boost::json::array copy;
    for (const auto& item : *items) copy.push_back(with_keys_reversed(item));
    return copy;
  }
  if (!value.is_object()) return value;
  boost::json::object copy;
  for (const auto& [key, inner] : value.get_object() | std::views::reverse) {
    copy[key] = with_keys_reversed(inner);
  }
  return copy;
}

std::optional<std::tuple<int, informer::http::Headers, std::string>> reply_in_pieces(std::string_view input,
                                                                                     std::size_t size) {
  informer::http::ReplyParser parser({.body_limit = kLineLimit});
  for (; !parser.done(); input.remove_prefix(std::min(size, input.size()))) {
    if (!parser.feed(input.substr(0, size))) return std::nullopt;
  }
  const auto& [status, headers, body] = parser.response();
  require(status >= 200 && body.size() <= kLineLimit, "a reply is final and within its limit");
  return std::tuple(status, headers, body);
}

}  // namespace

bool check_watch(std::string_view input) {
  const Framed expected = framed_by_splitting(input);
  for (const std::size_t size : piece_sizes(input)) {
    require(framed_in_pieces(input, size) == expected, "lines do not depend on where the pieces end");
  }
  bool accepted = false;
  kube::JsonParser reused;
  for (const std::string& line : expected.lines) {
    kube::JsonParser fresh;
    const Verdict verdict = verdict_on(reused, line);
    require(verdict == verdict_on(fresh, line), "an event does not depend on the one before");
    if (const auto tree = kube::parse_json(line)) {
      require(verdict_on(reused, boost::json::serialize(*tree)) ==
                  verdict_on(reused, boost::json::serialize(with_keys_reversed(*tree))),
              "an event does not depend on the order of its keys");
    }
    accepted = accepted || verdict.has_value();
  }
  return accepted;
}

bool check_http_reply(std::string_view input) {
  const auto whole = reply_in_pieces(input, input.size());
  for (const std::size_t size : piece_sizes(input)) {
    require(reply_in_pieces(input, size) == whole, "a reply does not depend on where the pieces end");
  }
  return whole.has_value();
}

}  // namespace lbo::properties
