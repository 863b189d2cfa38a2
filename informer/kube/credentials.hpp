#pragma once

#include <chrono>
#include <expected>
#include <string>
#include <string_view>

#include "informer/kube/config.hpp"

namespace informer::kube {

struct Credentials {
  std::string token;
  std::string certificate_pem;
  std::string key_pem;
  std::chrono::system_clock::time_point expiry = std::chrono::system_clock::time_point::max();
};

/// Up to 16 MiB. The error names the path.
[[nodiscard]] std::expected<std::string, std::string> read_config_file(const std::string& path);
[[nodiscard]] std::expected<std::string, std::string> read_token_file(const std::string& path);
/// Trims a bearer token, and refuses one that a header cannot carry. No error here repeats its input.
[[nodiscard]] std::expected<std::string, std::string> clean_token(std::string_view text);

/// The value of `KUBERNETES_EXEC_INFO`.
[[nodiscard]] std::string exec_info(const ExecPlugin& plugin, const http::Endpoint& cluster);
[[nodiscard]] std::expected<Credentials, std::string> parse_exec_credential(std::string output,
                                                                            std::string_view api_version);

}  // namespace informer::kube
