#pragma once

#include <expected>
#include <memory>
#include <string>

#include <boost/json/object.hpp>

#include "operator/cli/options.hpp"
#include "operator/forecast/snapshot.hpp"

namespace lbo::cli {

using forecast::Snapshot;

/// The cluster under the operator's own settings, with every document that can be read, and settled. It
/// prints a warning for what it could not read.
http::Task<std::expected<std::unique_ptr<Snapshot>, std::string>> take_snapshot(kube::Client& client,
                                                                                const Options& options);

/// Says on standard error that the answer is incomplete for a node whose ledger cannot be read.
void warn_if_unreadable(const api::Node& node);

/// For `-o json`: always with a value, unlike the API's form.
[[nodiscard]] boost::json::object taint_json(const api::Taint& taint);

}  // namespace lbo::cli
