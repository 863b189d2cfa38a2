#include "operator/inventory/bad_request.hpp"

#include <algorithm>
#include <format>
#include <functional>
#include <vector>

#include <boost/algorithm/string/replace.hpp>
#include <boost/url/parse.hpp>

#include "informer/http/text.hpp"
#include "informer/kube/json.hpp"
#include "operator/api/text.hpp"
#include "operator/inventory/gzip.hpp"

namespace lbo::inventory {
namespace {

constexpr std::size_t kLargestErrorBody = 64 << 10;
constexpr std::size_t kLongestCause = 400;
/// A shorter value, such as the 1 of `depth=1`, is no credential, and is part of many words.
constexpr std::size_t kShortestSecret = 4;

void add_messages(const boost::json::value& list, std::string_view prefix,
                  std::vector<std::string>& messages) {
  if (!list.is_array()) return;
  for (const boost::json::value& item : list.get_array()) {
    if (item.is_string())
      messages.push_back(std::format("{}{}", prefix, std::string_view(item.get_string())));
  }
}

/// Django REST framework, under NetBox and Nautobot, gives a list of messages for each parameter, a bare
/// list, or a `detail`. Other members are passed over, since a time or a request's id would change the status
/// at each fetch.
std::vector<std::string> messages_in(const boost::json::value& body) {
  std::vector<std::string> messages;
  add_messages(body, "", messages);
  if (!body.is_object()) return messages;
  for (const auto& [name, value] : body.get_object()) {
    add_messages(value, std::format("{}: ", std::string_view(name)), messages);
    if (value.is_string() && (name == "detail" || name == "message" || name == "error")) {
      messages.emplace_back(value.get_string());
    }
  }
  return messages;
}

/// Each both as it was sent and decoded. A parameter with no value may itself be a key.
void add_secrets(std::string_view target, std::vector<std::string>& secrets) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) return;
  const auto add = [&](boost::urls::pct_string_view text) {
    secrets.insert(secrets.end(), {std::string(text), text.decode(), text.decode({true})});
  };
  add(url->encoded_path());
  for (const auto parameter : url->encoded_params())
    add(parameter.has_value ? parameter.value : parameter.key);
}

}  // namespace

std::string bad_request_cause(std::string body, std::initializer_list<std::string_view> targets,
                              std::string_view authorization) {
  if (is_gzip(body)) body = gunzip(body, kLargestErrorBody).value_or("");
  if (body.size() > kLargestErrorBody) return {};
  std::string cause = api::sample_of(messages_in(kube::parse_json(std::move(body)).value_or(nullptr)), "; ");

  std::vector<std::string> secrets{std::string(authorization.substr(authorization.find(' ') + 1))};
  for (const std::string_view target : targets) add_secrets(target, secrets);
  std::ranges::sort(secrets, std::greater(), [](const std::string& secret) { return secret.size(); });
  for (const std::string& secret : secrets) {
    if (secret.size() >= kShortestSecret) boost::algorithm::replace_all(cause, secret, "...");
  }
  return http::bounded_text(http::one_line(cause), kLongestCause);
}

}  // namespace lbo::inventory
