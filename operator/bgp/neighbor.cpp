#include "operator/bgp/neighbor.hpp"

#include "informer/kube/labels.hpp"
#include "operator/api/selector.hpp"

namespace lbo::bgp {

Neighbor Neighbor::decode(kube::JsonValue json) {
  Neighbor neighbor;
  neighbor.read(json, [&](const api::Field& spec, const boost::json::object&) {
    neighbor.settings = SessionSettings::read(spec);
    neighbor.node_selector = api::read_selector(spec["nodeSelector"]);
    const api::Field ref = spec["passwordSecretRef"];
    if (!ref.present()) return;
    const PasswordRef& password = neighbor.password.emplace(ref["name"].text(), ref["key"].text("password"));
    ref["name"].check(password.secret, kube::object_name_problem(password.secret));
  });
  return neighbor;
}

}  // namespace lbo::bgp
