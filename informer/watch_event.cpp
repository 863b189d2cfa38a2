#include "informer/watch_event.hpp"

namespace informer {
namespace {

std::unexpected<kube::Error> malformed_event(const std::string& why) {
  return std::unexpected(
      kube::Error{.kind = kube::Error::Kind::Malformed, .message = "bad watch event: " + why});
}

/// A second pass, since `type` may come after `object`.
kube::Error error_in_event(kube::JsonParser& parser, std::string& line) {
  std::string status;
  std::ignore = parser.read(line, [&](kube::JsonValue event) {
    event.fields([&](std::string_view field, kube::JsonValue value) {
      if (field == "object") status = value.raw();
    });
  });
  return kube::error_from_status(500, status);
}

}  // namespace

kube::Result<WatchEvent> read_watch_event(kube::JsonParser& parser, std::string& line, const Decode& decode) {
  std::string type;
  ObjectPtr object;
  const auto parsed = parser.read(line, [&](kube::JsonValue event) {
    event.fields([&](std::string_view field, kube::JsonValue value) {
      if (field == "type") type = value.text();
      if (field == "object") object = decode(value);
    });
  });
  if (!parsed) return malformed_event(parsed.error());
  if (type == "ERROR") return std::unexpected(error_in_event(parser, line));
  if (!object || object->resource_version.empty()) return malformed_event("it has no resourceVersion");
  if (type == "BOOKMARK") return WatchEvent{WatchEvent::Type::Bookmark, std::move(object)};
  if (object->name.empty()) return malformed_event("its object has no name");
  if (type == "ADDED" || type == "MODIFIED") return WatchEvent{WatchEvent::Type::Put, std::move(object)};
  if (type == "DELETED") return WatchEvent{WatchEvent::Type::Deleted, std::move(object)};
  return malformed_event("unknown type");
}

}  // namespace informer
