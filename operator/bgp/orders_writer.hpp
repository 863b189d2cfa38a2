#pragma once

#include <map>
#include <optional>
#include <string>

#include "informer/informer.hpp"
#include "operator/bgp/plan.hpp"
#include "operator/runtime/controller.hpp"

namespace lbo::bgp {

/// Reads the neighbors' passwords, and keeps the agents' ConfigMap and Secret as `plan` wants them.
class OrdersWriter {
 public:
  explicit OrdersWriter(runtime::Environment& environment);

  [[nodiscard]] informer::Informer<StoredPeerings>& informer() { return peerings_; }
  [[nodiscard]] Plan stored() const;
  [[nodiscard]] const Passwords& passwords() const { return passwords_; }

  /// The operator may not watch Secrets, so it reads them when a reference changes, and then periodically.
  /// Returns how soon to call again; nothing if there is no password.
  http::Task<kube::Result<std::optional<http::Duration>>> read_passwords(
      std::map<std::string, PasswordRef> refs);
  /// `owners` are the neighbors, with which both objects are collected also when no operator runs.
  http::Task<kube::Result<void>> write(Plan plan, boost::json::array owners);

 private:
  http::Task<kube::Result<std::optional<Secret>>> read_secret(std::string name);
  /// With no `data`, it deletes the object.
  http::Task<kube::Result<void>> put(kube::Resource kind, std::string_view name, boost::json::object data,
                                     boost::json::array owners);

  runtime::Environment& environment_;
  informer::Informer<StoredPeerings>& peerings_;
  std::map<std::string, PasswordRef> refs_;
  Passwords passwords_;
  /// What the agents' Secret held when it was last read or written.
  SecretData copies_;
  std::optional<runtime::Clock::TimePoint> next_read_;
};

}  // namespace lbo::bgp
