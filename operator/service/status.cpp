#include "operator/service/status.hpp"

#include <format>
#include <ranges>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace lbo::service {
namespace {

constexpr std::string_view kRecordStart = "LoadBalancer ";
constexpr std::string_view kRecordVerb = " gave ";
constexpr std::string_view kRecordSeparator = " and ";

bool is_stored(const std::optional<api::Verdict>& wanted, const StoredCondition* stored) {
  if (!wanted || stored == nullptr) return !wanted && stored == nullptr;
  return wanted->ok == stored->verdict.ok && wanted->reason == stored->verdict.reason &&
         wanted->message == stored->verdict.message;
}

boost::json::object condition_json(std::string_view type, const api::Verdict& verdict,
                                   const StoredCondition* stored, kube::Time now) {
  const bool unchanged = stored != nullptr && stored->verdict.ok == verdict.ok;
  return {{"type", type},
          {"status", verdict.ok ? "True" : "False"},
          {"reason", verdict.reason},
          {"message", verdict.message},
          {"lastTransitionTime", kube::format_time(unchanged ? stored->since.value_or(now) : now)}};
}

}  // namespace

Record Record::of(const Service& service) {
  if (!service.assigned) return {};
  std::string_view text = service.assigned->verdict.message;
  text = text.substr(0, text.find(". "));
  const std::size_t verb = text.find(kRecordVerb);
  if (!text.starts_with(kRecordStart) || verb == std::string_view::npos || verb < kRecordStart.size())
    return {};
  Record record{std::string(text.substr(kRecordStart.size(), verb - kRecordStart.size()))};
  for (const auto word : std::views::split(text.substr(verb + kRecordVerb.size()), kRecordSeparator)) {
    if (const auto address = Ip::parse(std::string_view(word))) record.addresses.push_back(*address);
  }
  return record.addresses.empty() ? Record() : record;
}

std::string Record::to_string() const {
  std::string text = std::format("{}{}{}", kRecordStart, balancer, kRecordVerb);
  for (const Ip& address : addresses) {
    if (&address != &addresses.front()) text += kRecordSeparator;
    text += address.to_string();
  }
  return text;
}

bool Status::is_stored_in(const Service& service) const {
  return is_stored(assigned, service.assigned.get()) && is_stored(announced, service.announced.get()) &&
         (!assigned || (addresses == service.addresses && !service.has_proxy_mode));
}

std::string Status::manifest_for(const Service& service, kube::Time now) const {
  boost::json::array conditions;
  if (assigned)
    conditions.push_back(condition_json(kAssignedCondition, *assigned, service.assigned.get(), now));
  if (announced) {
    conditions.push_back(condition_json(kAnnouncedCondition, *announced, service.announced.get(), now));
  }
  boost::json::object status{{"conditions", std::move(conditions)}};
  if (assigned && !(addresses.empty() && service.addresses.empty())) {
    boost::json::array ingress;
    for (const Ip& address : addresses) {
      ingress.push_back(boost::json::object{{"ip", address.to_string()}, {"ipMode", "VIP"}});
    }
    status["loadBalancer"] = boost::json::object{{"ingress", std::move(ingress)}};
  }
  return boost::json::serialize(
      boost::json::object{{"apiVersion", "v1"},
                          {"kind", "Service"},
                          {"metadata", boost::json::object{{"namespace", service.ns},
                                                           {"name", service.name},
                                                           {"uid", service.uid},
                                                           {"resourceVersion", service.resource_version}}},
                          {"status", std::move(status)}});
}

}  // namespace lbo::service
