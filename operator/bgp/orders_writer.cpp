#include "operator/bgp/orders_writer.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include <boost/json/serialize.hpp>

#include "informer/http/base64.hpp"
#include "operator/runtime/caches.hpp"

namespace lbo::bgp {
namespace {

constexpr std::chrono::seconds kPasswordPeriod{30};
constexpr std::chrono::seconds kMissingPasswordPeriod{3};

std::expected<std::string, std::string> password_in(const std::optional<Secret>& secret,
                                                    const PasswordRef& ref, const std::string& ns) {
  const std::string title = std::format("spec.passwordSecretRef: the Secret {}/{}", ns, ref.secret);
  if (!secret) return std::unexpected(title + " does not exist; create it in that namespace");
  const auto found = secret->data.find(ref.key);
  if (found == secret->data.end())
    return std::unexpected(std::format("{} has no key {}; add it", title, ref.key));
  if (const auto problem = password_problem(found->second)) {
    return std::unexpected(std::format("{}: the password {}", title, *problem));
  }
  return found->second;
}

}  // namespace

OrdersWriter::OrdersWriter(runtime::Environment& environment)
    : environment_(environment),
      peerings_(environment.caches.add<StoredPeerings>(
          "bgporders", StoredPeerings::collection(environment.own_namespace))) {}

Plan OrdersWriter::stored() const {
  const auto found = peerings_.cache().find(std::format("{}/{}", environment_.own_namespace, kPeeringsName));
  return {found ? found->peerings : std::vector<Peering>(), copies_};
}

http::Task<kube::Result<std::optional<http::Duration>>> OrdersWriter::read_passwords(
    std::map<std::string, PasswordRef> refs) {
  const auto now = environment_.clock.now();
  if (refs.empty() && std::ranges::none_of(stored().peerings, &Peering::has_password)) {
    passwords_.clear();
    next_read_.reset();
    co_return std::nullopt;
  }
  if (next_read_ && now < *next_read_ && refs == refs_) co_return *next_read_ - now;

  Passwords passwords;
  for (const auto& [neighbor, ref] : refs) {
    const auto secret = co_await read_secret(ref.secret);
    if (!secret) co_return std::unexpected(secret.error());
    passwords.emplace(neighbor, password_in(*secret, ref, environment_.own_namespace));
  }
  const auto copies = co_await read_secret(std::string(kPasswordsName));
  if (!copies) co_return std::unexpected(copies.error());
  copies_ = copies->value_or(Secret()).data;
  refs_ = std::move(refs);
  passwords_ = std::move(passwords);
  const bool complete =
      std::ranges::all_of(passwords_, [](const auto& one) { return one.second.has_value(); });
  next_read_ = now + (complete ? kPasswordPeriod : kMissingPasswordPeriod);
  co_return *next_read_ - now;
}

http::Task<kube::Result<void>> OrdersWriter::write(Plan plan, boost::json::array owners) {
  // The Secret first, so that an agent finds each password that its orders promise.
  if (plan.passwords != copies_) {
    boost::json::object data;
    for (const auto& [neighbor, password] : plan.passwords) data[neighbor] = http::base64_encode(password);
    const auto written = co_await put(kSecrets, kPasswordsName, std::move(data), owners);
    if (!written) co_return written;
    copies_ = plan.passwords;
  }
  if (plan.peerings == stored().peerings) co_return kube::Result<void>();
  boost::json::object data;
  if (!plan.peerings.empty()) data = peerings_data(plan.peerings);
  co_return co_await put(api::kConfigMaps, kPeeringsName, std::move(data), std::move(owners));
}

http::Task<kube::Result<std::optional<Secret>>> OrdersWriter::read_secret(std::string name) {
  const kube::Target target{kSecrets, environment_.own_namespace, std::move(name)};
  auto secret = informer::decode_reply<Secret>(co_await environment_.client.get(target));
  if (secret) co_return std::move(*secret);
  if (secret.error().not_found()) co_return std::nullopt;
  co_return std::unexpected(secret.error());
}

http::Task<kube::Result<void>> OrdersWriter::put(kube::Resource kind, std::string_view name,
                                                 boost::json::object data, boost::json::array owners) {
  const kube::Target target{kind, environment_.own_namespace, std::string(name)};
  if (data.empty()) {
    const auto removed = co_await environment_.client.remove(target, {});
    if (!removed && !removed.error().not_found()) co_return std::unexpected(removed.error());
    co_return kube::Result<void>();
  }
  boost::json::object metadata{
      {"namespace", target.ns}, {"name", name}, {"ownerReferences", std::move(owners)}};
  metadata["labels"].emplace_object()[kPeeringsLabel] = "true";
  const boost::json::object manifest{{"apiVersion", kind.api_version},
                                     {"kind", kind.kind},
                                     {"metadata", std::move(metadata)},
                                     {"data", std::move(data)}};
  const auto applied = co_await environment_.client.apply(target, boost::json::serialize(manifest));
  co_return applied.transform([](const std::string&) {});
}

}  // namespace lbo::bgp
