#pragma once

#include <expected>
#include <memory>
#include <string>

#include "informer/kube/client.hpp"
#include "operator/cli/options.hpp"

namespace lbo::cli {

/// A client by the flags. `hooks` may bring `may_write` and `on_request`.
[[nodiscard]] std::expected<std::unique_ptr<kube::Client>, std::string> connect(
    const http::Executor& executor, kube::Config config, const Options& options,
    kube::ClientOptions hooks = {});

}  // namespace lbo::cli
