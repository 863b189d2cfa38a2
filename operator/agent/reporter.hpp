#pragma once

#include <optional>
#include <string>

#include "informer/http/signal.hpp"
#include "operator/addresses/api/report.hpp"
#include "operator/runtime/environment.hpp"

namespace lbo::agent {

/// Keeps this node's report on the API server, and writes only when it has changed. Nothing waits for it.
class Reporter {
 public:
  Reporter(runtime::Environment& environment, const std::string& node);

  void set(addresses::NodeReport report);
  /// Runs until it is cancelled.
  http::Task<void> run();
  /// Waits a little for the last change to be written.
  http::Task<void> flush();
  /// The last call.
  http::Task<void> remove();

 private:
  [[nodiscard]] bool due() const { return wanted_ && wanted_ != stored_; }

  runtime::Environment& environment_;
  kube::Target target_;
  http::Signal changed_;
  std::optional<addresses::NodeReport> wanted_;
  /// Absent if it is not known what the server has.
  std::optional<addresses::NodeReport> stored_;
};

}  // namespace lbo::agent
