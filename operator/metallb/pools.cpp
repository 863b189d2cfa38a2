#include "operator/metallb/pools.hpp"

#include <algorithm>
#include <format>
#include <limits>
#include <set>

#include "informer/http/text.hpp"
#include "informer/kube/labels.hpp"
#include "operator/api/names.hpp"
#include "operator/api/text.hpp"
#include "operator/metallb/selectors.hpp"

namespace lbo::metallb {
namespace {

using Operator = kube::Requirement::Operator;

/// An advertisement that names no pool is for all.
std::vector<Source> advertising(const Source& pool, std::vector<Source> advertisements) {
  kube::Labels labels;
  for (const auto& [key, value] : pool.metadata()["labels"].entries()) labels.set(key, value.text());
  std::erase_if(advertisements, [&](const Source& one) {
    const std::vector<std::string> names = one.texts("ipAddressPools");
    const std::vector<kube::Selector> selectors = read_selectors(one["ipAddressPoolSelectors"]);
    return !(names.empty() && selectors.empty()) && !std::ranges::contains(names, pool.name()) &&
           std::ranges::none_of(selectors,
                                [&](const kube::Selector& selector) { return selector.matches(labels); });
  });
  return advertisements;
}

boost::json::object nodes_for(const Source& pool, const std::vector<Source>& advertisements) {
  std::vector<kube::Selector> selectors;
  for (const Source& one : advertisements) {
    const std::vector<kube::Selector> its = read_selectors(one["nodeSelectors"]);
    selectors.append_range(its.empty() ? std::vector{kube::Selector()} : its);
  }
  auto selector = as_one_selector(selectors);
  if (!selector) {
    selector = selectors.front();
    pool.note(
        "nodeSelectors of its advertisements",
        "only the first is kept; give all those nodes one label, and select that in spec.nodes.selector");
  }
  if (selector->requirements.empty())
    selector->requirements.push_back({std::string(api::kHostnameLabel), Operator::Exists});
  return {{"selector", selector_json(*selector)}};
}

/// Selectors that cannot be joined are left out, so that every Service keeps its address.
void add_allocation(const Source& pool, boost::json::object& services) {
  const api::Field allocation = pool["serviceAllocation"];
  std::vector<kube::Selector> namespaces = read_selectors(allocation["namespaceSelectors"]);
  for (const api::Field& name : allocation["namespaces"].items()) {
    namespaces.push_back({{{"kubernetes.io/metadata.name", Operator::In, {name.text()}}}});
  }
  for (const auto& [field, selectors] :
       {std::pair("namespaceSelector", namespaces),
        std::pair("selector", read_selectors(allocation["serviceSelectors"]))}) {
    const auto selector = as_one_selector(selectors);
    if (selector && !selector->requirements.empty()) services[field] = selector_json(*selector);
    if (selector) continue;
    services["autoAssign"] = false;
    pool.note(
        "serviceAllocation",
        std::format(
            "services.{} cannot say \"any of\", so it is left out and autoAssign is false: any Service may "
            "ask for these addresses. Give the allowed ones a common label, and select that",
            field));
  }
  if (allocation["priority"].integer(0, std::numeric_limits<std::int32_t>::max()).value_or(0) != 0) {
    pool.note("serviceAllocation.priority",
              "load balancers with a selector come first, and then the oldest; create them in that order");
  }
}

void add_layer2(const Source& pool, const std::vector<Source>& advertisements,
                boost::json::object& floating) {
  std::set<std::string> interfaces;
  for (const Source& one : advertisements) {
    interfaces.insert_range(one.texts("interfaces"));
    if (!one["preferredNodeSelectors"].items().empty())
      one.note("preferredNodeSelectors", "left out; addresses are spread evenly");
  }
  if (interfaces.size() == 1) floating["interface"] = *interfaces.begin();
  if (interfaces.size() > 1) {
    pool.note("interfaces of its advertisements",
              std::format("{} are left out; the interface whose subnet holds the address is used",
                          api::sample_of({interfaces.begin(), interfaces.end()})));
  }
}

/// MetalLB also takes an alias from a Community, and writes a large one as `large:1:2:3`.
std::string community_for(std::string text, const std::vector<Source>& aliases) {
  for (const Source& one : aliases) {
    for (const api::Field& alias : one["communities"].items()) {
      if (alias["name"].text() == text) text = alias["value"].text();
    }
  }
  constexpr std::string_view kLarge = "large:";
  return text.starts_with(kLarge) ? text.substr(kLarge.size()) : text;
}

void add_bgp(const std::vector<Source>& advertisements, const std::vector<Source>& aliases,
             boost::json::object& floating) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::uint32_t>::max();
  std::set<std::string> communities;
  for (const Source& one : advertisements) {
    for (const std::string& text : one.texts("communities")) {
      if (const std::string community = community_for(text, aliases); community.contains(':')) {
        communities.insert(community);
      } else {
        one.note("communities", std::format("no Community defines {}, so it is left out", text));
      }
    }
    for (const auto& [field, host] :
         {std::pair("aggregationLength", 32), std::pair("aggregationLengthV6", 128)}) {
      if (one[field].integer(0, kLargest).value_or(host) != host)
        one.note(field, "only host routes are announced; aggregate on the router");
    }
    if (one["localPref"].integer(0, kLargest).value_or(0) != 0)
      one.note("localPref", "left out; set it on the router, by a community");
    if (!one.texts("peers").empty())
      one.note("peers", "every neighbor of a node gets all its routes; filter on the router, by a community");
  }
  floating["announce"] = "BGP";
  if (!communities.empty())
    floating["communities"] = boost::json::array(communities.begin(), communities.end());
}

}  // namespace

std::vector<net::Range> translate_pools(const Objects& objects, const std::string& ns,
                                        Translation& translation) {
  std::vector<std::string>& notes = translation.notes;
  std::vector<net::Range> ranges;
  for (const Source& pool : sources_in(objects.pools, "IPAddressPool", notes)) {
    boost::json::array addresses;
    for (const std::string& text : pool.texts("addresses")) {
      if (const auto range = net::Range::parse(text)) {
        addresses.emplace_back(text.contains('/') ? std::string(http::trimmed(text)) : range->to_string());
        ranges.push_back(*range);
      } else {
        pool.note("addresses", std::format("\"{}\" is left out: {}", text, range.error()));
      }
    }
    if (addresses.empty()) continue;
    boost::json::object services{{"addresses", std::move(addresses)}, {"default", true}};
    if (pool["autoAssign"].present() && !pool["autoAssign"].flag()) services["autoAssign"] = false;
    add_allocation(pool, services);

    const auto layer2 = advertising(pool, sources_in(objects.l2_advertisements, "L2Advertisement", notes));
    const auto bgp = advertising(pool, sources_in(objects.bgp_advertisements, "BGPAdvertisement", notes));
    const std::vector<Source>& used = bgp.empty() ? layer2 : bgp;
    boost::json::object floating;
    if (!bgp.empty()) {
      add_bgp(bgp, sources_in(objects.communities, "Community", notes), floating);
      if (!layer2.empty())
        pool.note(
            "its L2Advertisement",
            "a load balancer announces one way, and BGP is chosen; see spec.providers.floating.announce");
    } else if (!layer2.empty()) {
      add_layer2(pool, layer2, floating);
    } else {
      floating["announce"] = "None";
    }
    for (const Source& one : used) {
      if (!one["serviceSelectors"].items().empty())
        one.note("serviceSelectors", "left out; a load balancer announces all its Services' addresses");
    }
    floating["services"] = std::move(services);
    boost::json::object spec;
    if (!used.empty()) spec["nodes"] = nodes_for(pool, used);
    spec["providers"] = boost::json::object{{"floating", std::move(floating)}};
    translation.manifests.push_back(
        {{"apiVersion", api::kApiVersion},
         {"kind", api::kLoadBalancers.kind},
         {"metadata", boost::json::object{{"name", pool.name()}, {"namespace", ns}}},
         {"spec", std::move(spec)}});
  }
  return ranges;
}

}  // namespace lbo::metallb
