#include <algorithm>
#include <array>
#include <set>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <strings.h>

#include "operator/inventory/document/document.hpp"
#include "tests/fuzz/properties/properties.hpp"

namespace lbo::properties {

namespace {

namespace document = inventory::document;
using document::Format;
using Hosts = std::vector<document::Host>;

std::expected<document::Document, std::string> read_inventory(std::string text, Format format) {
  return document::read(std::move(text), format, [](std::string_view key) {
    return key.starts_with("no") ? std::optional<std::string>("forbidden") : std::nullopt;
  });
}

void require_sound(const document::Document& inventory) {
  const auto order = [](const document::Host& host) {
    return std::pair(document::short_name(host.name), std::string_view(host.name));
  };
  require(std::ranges::adjacent_find(inventory.hosts, std::ranges::greater_equal(), order) ==
              inventory.hosts.end(),
          "each host comes once, in order");
  require(
      inventory.problems.sample.size() == std::min(inventory.problems.count, document::Problems::kSampleSize),
      "the sample of problems is bounded");
  for (const document::Host& host : inventory.hosts) {
    for (const auto& [key, value] : host.labels) {
      require(!informer::kube::label_key_problem(key.view()) &&
                  !informer::kube::label_value_problem(value.view()),
              "the API server would accept every label");
      require(!key.view().starts_with("no"), "no forbidden key gets through");
    }
  }
}

// What all three formats can say: in CSV, an empty cell is no label and `hostname` is no key.
Hosts portable(const Hosts& hosts) {
  Hosts kept;
  for (const document::Host& host : hosts) {
    if (strcasecmp(host.name.c_str(), "hostname") == 0) continue;
    document::Host& copy = kept.emplace_back(host.name);
    for (const auto& [key, value] : host.labels) {
      if (!value.view().empty() && strcasecmp(std::string(key.view()).c_str(), "hostname") != 0) {
        copy.labels.set(key.view(), value.view());
      }
    }
  }
  return kept;
}

std::string as_json(const Hosts& hosts) {
  boost::json::array list;
  for (const document::Host& host : hosts) {
    boost::json::object labels;
    for (const auto& [key, value] : host.labels) labels[key.view()] = value.view();
    list.push_back({{"hostname", host.name}, {"labels", labels}});
  }
  return boost::json::serialize(list);
}

std::string as_yaml(const Hosts& hosts) {
  std::string text;
  for (const document::Host& host : hosts) {
    text += "- hostname: '" + host.name + "'\n  labels:" + (host.labels.empty() ? " {}\n" : "\n");
    for (const auto& [key, value] : host.labels) {
      text.append("    '").append(key.view()).append("': '").append(value.view()).append("'\n");
    }
  }
  return text;
}

std::string as_csv(const Hosts& hosts) {
  std::set<std::string_view> keys;
  for (const document::Host& host : hosts) {
    for (const auto& label : host.labels) keys.insert(label.key.view());
  }
  std::string text = "hostname";
  for (const std::string_view key : keys) text.append(";").append(key);
  for (const document::Host& host : hosts) {
    text += "\r\n\"" + host.name + "\"";
    for (const std::string_view key : keys) text.append(";").append(host.labels.find(key).value_or(""));
  }
  return text;
}

bool check_format(std::string_view input, Format format) {
  const auto inventory = read_inventory(std::string(input), format);
  if (!inventory) return refused(inventory.error());
  require_sound(*inventory);
  const document::Document expected{.hosts = portable(inventory->hosts)};
  if (expected.hosts.empty()) return true;
  require(read_inventory(as_json(expected.hosts), Format::Json) == expected, "hosts read back from JSON");
  require(read_inventory(as_yaml(expected.hosts), Format::Yaml) == expected, "hosts read back from YAML");
  require(read_inventory(as_csv(expected.hosts), Format::Csv) == expected, "hosts read back from CSV");
  return true;
}

}  // namespace

bool check_inventory(std::string_view input) {
  return std::ranges::count_if(std::array{Format::Json, Format::Yaml, Format::Csv},
                               [&](Format format) { return check_format(input, format); }) > 0;
}

}  // namespace lbo::properties
