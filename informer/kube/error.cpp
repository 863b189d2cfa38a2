#include "informer/kube/error.hpp"

#include "informer/http/text.hpp"
#include "informer/kube/json.hpp"

namespace informer::kube {

namespace {

Error::Cause read_cause(JsonValue object) {
  Error::Cause cause;
  object.fields([&](std::string_view key, JsonValue value) {
    if (key == "reason") cause.reason = value.text();
    if (key == "field") cause.field = value.text();
    if (key == "message") cause.message = value.text();
  });
  return cause;
}

void read_status(JsonValue status, Error& error) {
  status.fields([&](std::string_view key, JsonValue value) {
    if (key == "reason") error.reason = value.text();
    if (key == "message") error.message = http::one_line(value.text());
    if (key == "code") {
      if (const auto code = value.integer(); code >= 300 && code < 600) error.code = static_cast<int>(code);
    }
    if (key != "details") return;
    value.fields([&](std::string_view detail, JsonValue causes) {
      if (detail == "causes") {
        causes.items([&](JsonValue cause) { error.causes.push_back(read_cause(cause)); });
      }
    });
  });
}

}  // namespace

Error error_from_status(int http_status, std::string_view body) {
  const Error bare{.kind = Error::Kind::Status, .code = http_status};
  Error error = bare;
  std::string document(body);
  if (!JsonParser().read(document, [&](JsonValue status) { read_status(status, error); })) error = bare;
  if (error.message.empty()) {
    const std::string text = http::one_line(body);
    error.message = "HTTP " + std::to_string(error.code) + (text.empty() ? "" : ": " + text);
  }
  return error;
}

}  // namespace informer::kube
