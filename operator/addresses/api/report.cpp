#include "operator/addresses/api/report.hpp"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "informer/http/text.hpp"
#include "operator/addresses/api/stored.hpp"

namespace lbo::addresses {
namespace {

/// The annotation for what concerns no one group.
constexpr std::string_view kNodeKey = "loadbalance.caicloud.io/agent-node";
constexpr std::array<std::string_view, 10> kProblems{
    "",      "NotAllowed",   "OwnAddress",  "NoInterface", "LinkDown", "KernelRefused",
    "InUse", "OtherSegment", "NoStrictArp", "NoSession"};
constexpr std::array<std::string_view, 8> kMoveReasons{"Start",          "HolderSilent", "HolderDeaf",
                                                       "ProxyDown",      "ProxyUnready", "HolderLeaving",
                                                       "HolderResigned", "Rebalance"};
constexpr std::size_t kLongestDetail = 400;

std::string read_detail(const api::Field& field) {
  return http::bounded_text(field.text(), kLongestDetail);
}

Problem read_problem(const api::Field& field) {
  return stored::enum_named<Problem>(kProblems, field.text());
}

AddressFault read_fault(const api::Field& field) {
  return {Ip::parse(field["address"].text()).value_or(Ip()), read_problem(field["problem"]),
          read_detail(field["detail"])};
}

boost::json::object fault_json(const AddressFault& fault) {
  return {{"address", fault.address.to_string()},
          {"problem", kProblems.at(std::to_underlying(fault.problem))},
          {"detail", fault.detail}};
}

Warning read_warning(const api::Field& field) {
  return {read_detail(field["reason"]), read_detail(field["detail"])};
}

boost::json::object warning_json(const Warning& warning) {
  return {{"reason", warning.reason}, {"detail", warning.detail}};
}

GroupReport read_group_report(const api::Field& field) {
  return {.group = field["id"].text(field["vip"].text()),
          .address = Ip::parse(field["address"].text()),
          .mac = Mac::parse(field["mac"].text()),
          .holds = field["holds"].flag(),
          .reason = stored::enum_named<MoveReason>(kMoveReasons, field["reason"].text()),
          .serves = field["serves"].flag() || field["fit"].flag(),
          .fit = field["fit"].flag(),
          .draining = field["draining"].flag(),
          .drained_in = stored::number(field["drainedIn"]),
          .answered_by = Mac::parse(field["answeredBy"].text()),
          .rival = field["rival"].text(),
          .unreachable = stored::texts(field["unreachable"]),
          .problem = read_problem(field["problem"]),
          .detail = read_detail(field["detail"]),
          .faults = stored::list(field["faults"], read_fault),
          .warnings = stored::list(field["warnings"], read_warning),
          .by_address = field["vip"].present()};
}

boost::json::object group_report_json(const GroupReport& report) {
  boost::json::object json{{"id", report.group}, {"holds", report.holds}};
  if (report.reason != MoveReason::Start) json["reason"] = name_of(report.reason);
  stored::put_address(json, "address", report.address);
  stored::put_address(json, "mac", report.mac);
  stored::put_flag(json, "serves", report.serves);
  stored::put_flag(json, "fit", report.fit);
  stored::put_flag(json, "draining", report.draining);
  stored::put_number(json, "drainedIn", report.drained_in);
  stored::put_address(json, "answeredBy", report.answered_by);
  stored::put_text(json, "rival", report.rival);
  stored::put_list(json, "unreachable", report.unreachable);
  stored::put_text(json, "problem", kProblems.at(std::to_underlying(report.problem)));
  stored::put_text(json, "detail", report.detail);
  stored::put_list(json, "faults", report.faults, fault_json);
  stored::put_list(json, "warnings", report.warnings, warning_json);
  return json;
}

Session read_session(const api::Field& field) {
  return {.neighbor = field["neighbor"].text(),
          .state = read_detail(field["state"]),
          .bfd = read_detail(field["bfd"]),
          .prefixes = stored::number(field["prefixes"]),
          .last_error = read_detail(field["lastError"])};
}

boost::json::object session_json(const Session& session) {
  boost::json::object json{{"neighbor", session.neighbor}, {"state", session.state}};
  stored::put_text(json, "bfd", session.bfd);
  stored::put_number(json, "prefixes", session.prefixes);
  stored::put_text(json, "lastError", session.last_error);
  return json;
}

void read_annotation(std::string_view key, std::string text, NodeReport& report) {
  const auto json = kube::parse_json(std::move(text));
  if (!json) return;
  std::vector<std::string> ignored;
  const api::Field field(&*json, "", ignored);
  if (key == kReportKey) {
    report.groups = stored::list(field, read_group_report);
    return;
  }
  report.sessions = stored::list(field["sessions"], read_session);
  for (const std::string& subnet : stored::texts(field["subnets"])) {
    if (const auto parsed = net::Cidr::parse(subnet)) report.subnets.push_back(*parsed);
  }
}

}  // namespace

std::string_view name_of(MoveReason reason) {
  return kMoveReasons.at(std::to_underlying(reason));
}

const GroupReport* NodeReport::find(std::string_view group) const {
  const auto found = std::ranges::find(groups, group, &GroupReport::group);
  return found == groups.end() ? nullptr : &*found;
}

Report Report::decode(kube::JsonValue json) {
  Report report;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section != "metadata") return;
    content.fields([&](std::string_view field, kube::JsonValue value) {
      if (report.read_identity(field, value) || field != "annotations") return;
      value.fields([&](std::string_view key, kube::JsonValue annotation) {
        if (key == kReportKey || key == kNodeKey)
          read_annotation(key, std::string(annotation.text()), report);
      });
    });
  });
  return report;
}

std::string Report::to_lease() const {
  boost::json::array listed;
  for (const GroupReport& group : groups) listed.push_back(group_report_json(group));
  boost::json::object node;
  stored::put_list(node, "subnets", subnets, &net::Cidr::to_string);
  stored::put_list(node, "sessions", sessions, session_json);

  boost::json::object metadata{{"namespace", ns}, {"name", name}};
  metadata["labels"].emplace_object()[kReportKey] = "true";
  metadata["annotations"] = boost::json::object{{kReportKey, boost::json::serialize(listed)},
                                                {kNodeKey, boost::json::serialize(node)}};
  return boost::json::serialize(boost::json::object{
      {"apiVersion", kReports.api_version}, {"kind", kReports.kind}, {"metadata", std::move(metadata)}});
}

}  // namespace lbo::addresses
