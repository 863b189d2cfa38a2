#include "operator/floating/api/report.hpp"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "informer/http/text.hpp"
#include "operator/api/field.hpp"
#include "operator/floating/api/stored.hpp"

namespace lbo::floating {
namespace {

constexpr std::array<std::string_view, 6> kProblems{"",         "NotAllowed",   "OwnAddress", "NoInterface",
                                                    "LinkDown", "KernelRefused"};
constexpr std::size_t kLongestDetail = 300;

std::vector<AddressReport> read_address_reports(std::string text) {
  std::vector<AddressReport> addresses;
  const auto json = kube::parse_json(std::move(text));
  if (!json) return addresses;
  std::vector<std::string> ignored;
  for (const api::Field& item : api::Field(&*json, "", ignored).items()) {
    const auto vip = Ip::parse(item["vip"].text());
    if (!vip) continue;
    const boost::json::object flags = item.object();
    addresses.push_back({.vip = *vip,
                         .address = Ip::parse(item["address"].text()),
                         .mac = Mac::parse(item["mac"].text()),
                         .holds = stored::flag(flags, "holds"),
                         .fit = stored::flag(flags, "fit"),
                         .draining = stored::flag(flags, "draining"),
                         .answered_by = Mac::parse(item["answeredBy"].text()),
                         .rival = item["rival"].text(),
                         .problem = stored::enum_named<Problem>(kProblems, item["problem"].text()),
                         .detail = http::bounded_text(item["detail"].text(), kLongestDetail)});
  }
  return addresses;
}

boost::json::object address_report_json(const AddressReport& report) {
  boost::json::object json{{"vip", report.vip.to_string()},
                           {"holds", report.holds},
                           {"fit", report.fit},
                           {"draining", report.draining}};
  if (report.address) json["address"] = report.address->to_string();
  if (report.mac) json["mac"] = report.mac->to_string();
  if (report.answered_by) json["answeredBy"] = report.answered_by->to_string();
  stored::put_text(json, "rival", report.rival);
  stored::put_text(json, "problem", kProblems.at(std::to_underlying(report.problem)));
  stored::put_text(json, "detail", report.detail);
  return json;
}

}  // namespace

Report Report::decode(kube::JsonValue json) {
  Report report;
  std::string text;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section != "metadata") return;
    content.fields([&](std::string_view field, kube::JsonValue value) {
      if (report.read_identity(field, value) || field != "annotations") return;
      value.fields([&](std::string_view key, kube::JsonValue annotation) {
        if (key == kReportKey) text = annotation.text();
      });
    });
  });
  report.addresses = read_address_reports(std::move(text));
  return report;
}

std::string Report::to_lease() const {
  boost::json::array listed;
  for (const AddressReport& address : addresses) listed.push_back(address_report_json(address));
  boost::json::object metadata{{"namespace", ns}, {"name", name}};
  metadata["labels"].emplace_object()[kReportKey] = "true";
  metadata["annotations"].emplace_object()[kReportKey] = boost::json::serialize(listed);
  return boost::json::serialize(boost::json::object{
      {"apiVersion", kReports.api_version}, {"kind", kReports.kind}, {"metadata", std::move(metadata)}});
}

const AddressReport* Report::find(const Ip& vip) const {
  const auto found = std::ranges::find(addresses, vip, &AddressReport::vip);
  return found == addresses.end() ? nullptr : &*found;
}

}  // namespace lbo::floating
