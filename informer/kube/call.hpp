#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "informer/kube/client.hpp"

namespace informer::kube {

/// As RBAC names them.
enum class Verb { Get, List, Watch, Create, Update, Patch, Delete };

/// One use of a REST verb. The functions below say how it is spelt and what its reply means, without I/O.
struct Call {
  Verb verb = Verb::Get;
  Target target;
  /// Not yet escaped. One with an empty value is left out.
  std::vector<std::pair<std::string_view, std::string>> parameters;
  std::string_view content_type = "application/json";
  std::string body;
  CallOptions options;

  [[nodiscard]] bool writes() const { return verb >= Verb::Create; }
  [[nodiscard]] std::string_view method() const;
  /// Such as `patch nodes edge-1`.
  [[nodiscard]] std::string describe() const;
};

/// Fails, as the server would with a 400, if a name would lead to another object or to the whole collection.
[[nodiscard]] Result<http::Request> to_request(const Call& call, std::string_view path_prefix);

/// The error for a reply other than 2xx, with the remedy where one is known.
[[nodiscard]] Error refusal(const Call& call, const http::Response& reply,
                            std::string_view missing_crd_remedy);
[[nodiscard]] Error unanswered(const Call& call, const http::Failure& failure);

/// How long the server asks us to wait before we try again, if it does.
[[nodiscard]] std::optional<Duration> retry_delay(const http::Response& reply);
/// The texts of the reply's `Warning` headers.
[[nodiscard]] std::vector<std::string> warnings_in(const http::Response& reply);

/// The same JSON, without the escapes and characters that the server's YAML parser refuses or alters.
[[nodiscard]] std::string yaml_safe(std::string_view json);

}  // namespace informer::kube
