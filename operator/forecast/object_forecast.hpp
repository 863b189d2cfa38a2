#pragma once

#include <map>
#include <string>
#include <vector>

#include "informer/kube/client.hpp"
#include "operator/forecast/address_forecast.hpp"

namespace lbo::forecast {

/// What would happen to one of a proxy's objects.
struct ObjectForecast {
  enum class Action { Create, Update, Delete };

  kube::Target target;
  Action action = Action::Create;
  /// It is a workload that stays, and whose pods are replaced.
  bool restarts_pods = false;
  /// The load balancer's key.
  std::string owner;
};

/// Compares the objects that the operator would want with the live ones. Its arguments outlive it.
class ObjectPlanner {
 public:
  ObjectPlanner(kube::Client& client, Simulation& simulation) : client_(client), simulation_(simulation) {}

  /// Gives the simulation the live objects.
  http::Task<kube::Result<void>> list();
  /// Fills the lists below, and takes what would be deleted out of the simulation. The objects of a load
  /// balancer that is only in `stored` go with it.
  http::Task<kube::Result<void>> plan(const Balancers& stored);

  std::vector<ObjectForecast> changes;
  /// The load balancers whose proxies could not be made as their specs have them, by key.
  std::map<std::string, api::Verdict> blocked;
  std::vector<std::string> warnings;

 private:
  [[nodiscard]] std::shared_ptr<const desired::LiveObject> find(const kube::Target& target) const;
  void use_live_fallback(const desired::Owner& owner, std::vector<desired::Object>& objects) const;
  http::Task<kube::Result<void>> plan_write(const desired::Owner& owner, const desired::Object& object);
  void prune(const api::LoadBalancer& balancer, const std::vector<desired::Object>& kept);

  kube::Client& client_;
  Simulation& simulation_;
  std::map<std::string, std::vector<kube::Target>> by_owner_;
  /// The optional kinds that the server lacks or that we may not list.
  std::map<std::string_view, kube::Error> unlisted_;
};

}  // namespace lbo::forecast
