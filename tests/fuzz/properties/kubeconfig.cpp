#include "informer/kube/kubeconfig.hpp"

#include <algorithm>
#include <tuple>

#include "informer/http/base64.hpp"
#include "informer/http/wire.hpp"
#include "tests/fuzz/properties/properties.hpp"

namespace lbo::properties {

namespace {

using informer::kube::Kubeconfig;
using informer::kube::Selection;

bool refused_in_one_line(const std::string& why) {
  require(why.starts_with("kubeconfig /dir/config: "), "an error names the file");
  require(std::ranges::none_of(why, [](unsigned char c) { return c < ' '; }), "an error is one line");
  return false;
}

void require_usable(const Selection& selection) {
  const auto& [context, cluster, user, ns] = selection;
  for (const auto* field : {&cluster.certificate_authority, &user.client_certificate, &user.client_key}) {
    require(field->file.empty() || (field->data.empty() && field->file.starts_with('/')),
            "a file excludes its data, and does not depend on the working folder");
    require(informer::http::base64_decode(informer::http::base64_encode(field->data)) == field->data,
            "data reads back from base64");
  }
  require(!cluster.insecure || cluster.certificate_authority.empty(),
          "a certificate authority is never ignored");
  require(
      informer::http::serialize({.target = "/", .headers = {{"Authorization", user.token}}}, "h").has_value(),
      "a token fits a header");
  require(!user.exec || (user.token.empty() && user.token_file.empty() && user.client_key.empty()),
          "no plugin runs beside a static credential");
}

auto essence(const Selection& selection) {
  return std::tie(selection.context, selection.cluster.server, selection.user.token, selection.ns);
}

// A later file that defines the same names differently.
Kubeconfig rival_of(Kubeconfig kubeconfig) {
  for (auto& entry : kubeconfig.clusters) entry.second = Kubeconfig::Cluster{.server = "rival"};
  for (auto& entry : kubeconfig.users) entry.second = Kubeconfig::User{.token = "rival"};
  for (auto& entry : kubeconfig.contexts) entry.second = Kubeconfig::Context{.ns = "rival"};
  kubeconfig.current_context = "rival";
  return kubeconfig;
}

}  // namespace

bool check_kubeconfig(std::string_view input) {
  auto kubeconfig = informer::kube::parse_kubeconfig(std::string(input), "/dir/config");
  if (!kubeconfig) return refused_in_one_line(kubeconfig.error());
  const auto selection = select_context(*kubeconfig, "", "/dir/config");
  if (!selection) return refused_in_one_line(selection.error());
  require_usable(*selection);
  kubeconfig->merge(rival_of(*kubeconfig));
  const auto merged = select_context(*kubeconfig, "", "/dir/config");
  require(merged && essence(*merged) == essence(*selection), "the first file wins");
  return true;
}

}  // namespace lbo::properties
