#include "operator/nodes/ledger.hpp"

#include <algorithm>
#include <format>

#include <boost/json/serialize.hpp>

#include "informer/kube/json.hpp"

namespace lbo::nodes {
namespace {

constexpr std::size_t kCachedLedgers = 512;
constexpr std::size_t kLongestCachedLedger = 4096;

bool read_keys(const boost::json::value& json, Ledger::Keys& keys) {
  if (!json.is_array()) return false;
  for (const boost::json::value& key : json.get_array()) {
    if (!key.is_string()) return false;
    keys.emplace(key.get_string());
  }
  return true;
}

bool read_entry(const boost::json::value& json, Ledger::Entry& entry) {
  return json.is_object() && std::ranges::all_of(json.get_object(), [&](const auto& member) {
           if (member.key() == "labels") return read_keys(member.value(), entry.labels);
           return member.key() == "taints" && read_keys(member.value(), entry.taints);
         });
}

}  // namespace

std::expected<Ledger, std::string> Ledger::parse(std::string_view text) {
  Ledger ledger;
  if (text.empty()) return ledger;
  const auto json = kube::parse_json(std::string(text));
  if (!json) return std::unexpected(json.error());

  const boost::json::object* const root = json->if_object();
  const boost::json::value* const version = root != nullptr ? root->if_contains("version") : nullptr;
  if (version == nullptr || !version->is_int64()) return std::unexpected("it has no version");
  if (version->get_int64() != kVersion) {
    return std::unexpected(std::format("it has version {}, and this lb-operator reads version {}",
                                       version->get_int64(), kVersion));
  }
  const boost::json::value* const sources = root->if_contains("sources");
  if (sources == nullptr || !sources->is_object() || root->size() != 2) {
    return std::unexpected("it must hold a version, a map of sources and nothing else");
  }
  for (const auto& [id, stored] : sources->get_object()) {
    Entry entry;
    if (id.empty() || !read_entry(stored, entry)) {
      return std::unexpected("a source is not lists of labels and taints");
    }
    if (entry != Entry()) ledger.sources.emplace(id, std::move(entry));
  }
  return ledger;
}

std::string Ledger::to_string() const {
  if (sources.empty()) return {};
  boost::json::object entries;
  for (const auto& [id, entry] : sources) {
    boost::json::object& json = entries[id].emplace_object();
    if (!entry.labels.empty()) json["labels"] = boost::json::array(entry.labels.begin(), entry.labels.end());
    if (!entry.taints.empty()) json["taints"] = boost::json::array(entry.taints.begin(), entry.taints.end());
  }
  return boost::json::serialize(boost::json::object{{"version", kVersion}, {"sources", std::move(entries)}});
}

std::string_view Ledger::owner(Section section, std::string_view key) const {
  for (const auto& [id, entry] : sources) {
    if ((entry.*section).contains(key)) return id;
  }
  return {};
}

std::shared_ptr<const ParsedLedger> read_ledger(const kube::Symbol& text) {
  thread_local std::map<kube::Symbol, std::shared_ptr<const ParsedLedger>> cache;
  if (const auto found = cache.find(text); found != cache.end()) return found->second;
  auto parsed = std::make_shared<const ParsedLedger>(Ledger::parse(text.view()));
  if (cache.size() == kCachedLedgers) cache.clear();
  if (text.view().size() <= kLongestCachedLedger) cache.emplace(text, parsed);
  return parsed;
}

std::string source_id(const kube::Resource& kind, std::string_view key) {
  return std::format("{}/{}", kind.kind, key);
}

std::string source_title(std::string_view id) {
  std::string title(id);
  if (const auto slash = title.find('/'); slash != std::string::npos) title[slash] = ' ';
  return title;
}

}  // namespace lbo::nodes
