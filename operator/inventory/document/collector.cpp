#include "operator/inventory/document/collector.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "operator/inventory/document/refusal.hpp"
#include "operator/inventory/document/text.hpp"

namespace lbo::inventory::document {
namespace {

void check_count(std::size_t count, std::size_t most, std::string_view what) {
  if (count > most) {
    throw Refusal("the document has over {} {}; split it among several inventories", most, what);
  }
}

std::string canonical_name(std::string_view hostname) {
  if (hostname.ends_with('.')) hostname.remove_suffix(1);
  return lower_case(hostname);
}

std::optional<std::string> value_problem(const Host& host, const Entry::Label& label) {
  if (!label.value) return "a value must be text, not a list or a map";
  if (const auto problem = kube::label_value_problem(*label.value)) {
    return std::format("\"{}\" is invalid: {}", *label.value, *problem);
  }
  if (host.labels.find(label.key).value_or(*label.value) != *label.value) {
    return "the key is given twice with different values; keep one";
  }
  return std::nullopt;
}

}  // namespace

void Collector::add(const Entry& entry) {
  count(entry);
  const std::string_view hostname = trimmed(entry.hostname);
  Host host{.name = canonical_name(hostname), .disputed = !entry.doubt.empty()};
  if (hostname.empty()) {
    document_.problems.add("", "", entry.place + " has no hostname; add one, or remove it");
  } else if (const auto problem = kube::object_name_problem(host.name)) {
    document_.problems.add(hostname, "", std::format("{} cannot name a node: {}", entry.place, *problem));
  } else {
    if (host.disputed) document_.problems.add(hostname, "", entry.doubt);
    for (const Entry::Label& label : entry.labels) add_label(host, hostname, label);
    host.labels.shrink_to_fit();
    count_stored(host.name);
    document_.hosts.push_back(std::move(host));
  }
}

void Collector::count(const Entry& entry) {
  check_count(++entries_, kMaxHosts, "hosts");
  check_count(entry.labels.size(), kMaxLabelsPerHost, "labels on one host");
  check_count(labels_ += entry.labels.size(), kMaxLabels, "labels");
}

void Collector::add_label(Host& host, std::string_view hostname, const Entry::Label& label) {
  if (const auto problem = kube::label_key_problem(label.key).or_else([&] { return forbids_(label.key); })) {
    document_.problems.add(hostname, label.key, *problem);
    return;
  }
  const kube::Symbol key = intern(label.key);
  const auto at = std::ranges::lower_bound(host.unusable, key);
  if (at != host.unusable.end() && *at == key) return;

  if (const auto problem = value_problem(host, label)) {
    document_.problems.add(hostname, label.key, *problem);
    host.labels.erase(label.key);
    host.unusable.insert(at, key);
  } else {
    host.labels.set(label.key, intern(*label.value).view());
  }
}

kube::Symbol Collector::intern(std::string_view text) {
  const auto [stored, is_new] = texts_.insert(kube::Symbol(text));
  if (is_new) count_stored(text);
  check_count(texts_.size(), kMaxDifferentTexts, "different keys and values");
  return *stored;
}

void Collector::count_stored(std::string_view text) {
  check_count(stored_bytes_ += text.size(), kMaxStoredBytes,
              "bytes of hostnames and different keys and values");
}

void Collector::merge_duplicates() {
  std::vector<Host>& hosts = document_.hosts;
  std::ranges::sort(hosts, {}, [](const Host& host) {
    return std::pair(short_name(host.name), std::string_view(host.name));
  });
  const auto same_name = [](const Host& a, const Host& b) { return a.name == b.name; };
  for (const auto& copies : hosts | std::views::chunk_by(same_name)) {
    Host& first = copies.front();
    if (std::ranges::all_of(copies, [&](const Host& copy) { return copy == first; })) continue;
    document_.problems.add(first.name, "",
                           "the host is listed more than once, with different labels; keep one");
    first = Host{.name = first.name, .disputed = true};
  }
  hosts.erase(std::ranges::unique(hosts, same_name).begin(), hosts.end());
  hosts.shrink_to_fit();
}

Document Collector::finish() && {
  if (document_.hosts.empty() && entries_ > 0) {
    throw Refusal("no host has a usable hostname: {}", document_.problems.sample.front().message);
  }
  texts_ = {};
  merge_duplicates();
  return std::move(document_);
}

}  // namespace lbo::inventory::document
