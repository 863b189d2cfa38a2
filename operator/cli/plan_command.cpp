#include <format>
#include <utility>

#include <boost/json/serialize.hpp>

#include "informer/http/text.hpp"
#include "operator/cli/changes.hpp"
#include "operator/cli/commands.hpp"
#include "operator/cli/operator_settings.hpp"
#include "operator/cli/output.hpp"
#include "operator/desired/decision.hpp"
#include "operator/forecast/forecast.hpp"

namespace lbo::cli {
namespace {

using forecast::Eviction;
using forecast::Forecast;
using forecast::NodeForecast;
using forecast::ObjectForecast;
using Table = std::vector<std::vector<std::string>>;

/// A document's text may hold any bytes, and JSON may not.
std::string valid_text(std::string_view text) {
  constexpr std::size_t kLongestText = 512;
  return http::bounded_text(text, kLongestText);
}

std::string_view name_of(ObjectForecast::Action action) {
  using enum ObjectForecast::Action;
  return action == Create ? "create" : action == Update ? "update" : "delete";
}

boost::json::object node_json(const NodeForecast& node) {
  const boost::json::array none;
  boost::json::object json{{"name", node.name},    {"addLabels", boost::json::object()},
                           {"removeLabels", none}, {"addTaints", none},
                           {"removeTaints", none}, {"evictedPods", none}};
  for (const nodes::Edit& edit : node.edits) {
    if (edit.kind == nodes::Edit::Kind::Taint) {
      if (edit.after)
        json["addTaints"].get_array().push_back(taint_json({edit.key, *edit.after, edit.effect}));
      if (edit.before)
        json["removeTaints"].get_array().push_back(taint_json({edit.key, *edit.before, edit.effect}));
      continue;
    }
    const bool is_label = edit.kind == nodes::Edit::Kind::Label;
    if (!is_label) {
      json.emplace("addAnnotations", boost::json::object());
      json.emplace("removeAnnotations", none);
    }
    if (edit.after) {
      json[is_label ? "addLabels" : "addAnnotations"].get_object()[edit.key] = *edit.after;
    } else {
      json[is_label ? "removeLabels" : "removeAnnotations"].get_array().emplace_back(edit.key);
    }
  }
  for (const Eviction& eviction : node.evictions) json["evictedPods"].get_array().emplace_back(eviction.pod);
  return json;
}

void print_plan_json(const Forecast& forecast) {
  boost::json::array changed;
  for (const NodeForecast& node : forecast.nodes) changed.push_back(node_json(node));
  boost::json::array objects;
  for (const ObjectForecast& object : forecast.objects) {
    objects.push_back(boost::json::object{{"kind", object.target.resource.kind},
                                          {"namespace", object.target.ns},
                                          {"name", object.target.name},
                                          {"action", name_of(object.action)},
                                          {"restartsPods", object.restarts_pods}});
  }
  boost::json::array addresses;
  for (const auto& [balancer, added, removed] : forecast.addresses) {
    addresses.push_back(boost::json::object{{"loadBalancer", balancer},
                                            {"add", boost::json::array(added.begin(), added.end())},
                                            {"remove", boost::json::array(removed.begin(), removed.end())}});
  }
  for (const forecast::ServiceForecast& one : forecast.services) {
    const auto list = [](const std::vector<std::string>& texts) {
      return boost::json::array(texts.begin(), texts.end());
    };
    addresses.push_back(boost::json::object{{"loadBalancer", one.balancer},
                                            {"service", one.service},
                                            {"add", list(one.added)},
                                            {"remove", list(one.removed)},
                                            {"serve", list(one.served)},
                                            {"stopServing", list(one.unserved)}});
  }
  boost::json::array frozen;
  for (const auto& [source, why] : forecast.frozen) {
    frozen.push_back(
        boost::json::object{{"source", source}, {"reason", why.reason}, {"message", why.message}});
  }
  boost::json::array skipped;
  for (const auto& [source, problems] : forecast.skipped) {
    for (const auto& [host, key, message] : problems.sample) {
      skipped.push_back(boost::json::object{{"source", source},
                                            {"host", valid_text(host)},
                                            {"key", valid_text(key)},
                                            {"message", valid_text(message)}});
    }
  }
  boost::json::object json{
      {"nodes", changed}, {"objects", objects}, {"frozen", frozen}, {"skipped", skipped}};
  if (!addresses.empty()) json["addresses"] = std::move(addresses);
  boost::json::array leaving;
  for (const auto& [balancer, node] : forecast.leaving)
    leaving.push_back(boost::json::object{{"loadBalancer", balancer}, {"node", node}});
  if (!leaving.empty()) json["leaving"] = std::move(leaving);
  print_line(boost::json::serialize(json));
}

Table node_table(const Forecast& forecast) {
  Table rows{{"NODE", "CHANGE", "SOURCE"}};
  for (const NodeForecast& node : forecast.nodes) {
    for (const nodes::Edit& edit : node.edits) {
      const std::string was = edit.before && edit.after ? std::format(" (was \"{}\")", *edit.before) : "";
      rows.push_back({node.name, edit.to_string() + was,
                      edit.source.empty() ? "<none>" : nodes::source_title(edit.source)});
    }
    for (const auto& [pod, seconds] : node.evictions) {
      rows.push_back({node.name, std::format("evicts pod {}{}", pod,
                                             seconds > 0 ? std::format(" after {}s", seconds) : "")});
    }
  }
  for (const auto& [balancer, node] : forecast.leaving) {
    rows.push_back({node,
                    std::format("leaves within {}, even if no successor serves",
                                kube::format_duration(loadbalancer::kLongestDeparture)),
                    "LoadBalancer " + balancer});
  }
  return rows;
}

Table object_table(const Forecast& forecast) {
  Table rows{{"OBJECT", "CHANGE", "SOURCE"}};
  for (const auto& [target, action, restarts_pods, owner] : forecast.objects) {
    const bool stops_pods = action == ObjectForecast::Action::Delete &&
                            (target.resource == api::kDaemonSets || target.resource == api::kDeployments);
    rows.push_back({desired::describe(target),
                    std::format("{}{}", name_of(action),
                                restarts_pods ? ", restarts pods"
                                : stops_pods  ? ", stops pods"
                                              : ""),
                    "LoadBalancer " + owner});
  }
  return rows;
}

Table address_table(const Forecast& forecast) {
  Table rows{{"ADDRESS", "CHANGE", "SOURCE"}};
  for (const auto& [balancer, added, removed] : forecast.addresses) {
    for (const std::string& address : added) rows.push_back({address, "added", "LoadBalancer " + balancer});
    for (const std::string& address : removed)
      rows.push_back({address, "removed", "LoadBalancer " + balancer});
  }
  for (const forecast::ServiceForecast& one : forecast.services) {
    for (const auto& [change, addresses] :
         {std::pair("added", &one.added), std::pair("removed", &one.removed),
          std::pair("served", &one.served), std::pair("no longer served", &one.unserved)}) {
      for (const std::string& address : *addresses)
        rows.push_back({address, change, "Service " + one.service});
    }
  }
  return rows;
}

Table skipped_table(const Forecast& forecast) {
  Table rows{{"SKIPPED HOST", "KEY", "SOURCE", "WHY"}};
  for (const auto& [source, problems] : forecast.skipped) {
    for (const auto& [host, key, message] : problems.sample) {
      rows.push_back({host, key, nodes::source_title(source), message});
    }
    if (const std::size_t more = problems.count - problems.sample.size(); more > 0) {
      rows.push_back({std::format("and {} more", more), "", nodes::source_title(source)});
    }
  }
  return rows;
}

void print_plan_tables(const Forecast& forecast) {
  bool is_first = forecast.has_changes();
  if (!is_first) print_line("No node would change, and no object or address.");
  for (const Table& table :
       {node_table(forecast), object_table(forecast), address_table(forecast), skipped_table(forecast)}) {
    if (table.size() == 1) continue;
    if (!std::exchange(is_first, false)) print_line("");
    print_table(table);
  }
  for (const auto& [source, why] : forecast.frozen) {
    print_line(std::format(
        "{} would be {} ({}): {}", nodes::source_title(source),
        why.reason.starts_with("Address") || source.starts_with("Service/") ? "refused an address" : "frozen",
        why.reason, why.message));
  }
}

}  // namespace

http::Task<int> run_plan(kube::Client& client, const Options& options) {
  const auto give_up = [](std::string_view why) {
    print_warning(why);
    return error_exit_code(Command::Plan);
  };
  const auto input = read_plan_input(options);
  if (!input) co_return give_up(input.error());
  forecast::Settings settings = co_await operator_settings(client, options);
  Options learnt = options;
  learnt.own_namespace = settings.own_namespace;
  const auto snapshot = co_await forecast::read_cluster(client, std::move(settings));
  if (!snapshot) co_return give_up(snapshot.error());
  const auto changes = co_await changes_of(client, learnt, *input, **snapshot);
  if (!changes) co_return give_up(changes.error());
  const auto result = co_await forecast::play(client, *changes, **snapshot);
  for (const std::string& warning : (*snapshot)->warnings) print_warning(warning);
  for (const auto& node : (*snapshot)->nodes.all()) warn_if_unreadable(*node);
  if (!result) co_return give_up(result.error());
  (options.json ? print_plan_json : print_plan_tables)(*result);
  co_return result->differs() ? 1 : 0;
}

}  // namespace lbo::cli
