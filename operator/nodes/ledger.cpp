#include "operator/nodes/ledger.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <unordered_map>

#include <boost/json/serialize.hpp>

#include "informer/kube/json.hpp"

namespace lbo::nodes {
namespace {

class LedgerCache {
 public:
  std::shared_ptr<const ParsedLedger> read(const kube::Symbol& text) {
    if (const auto found = entries_.find(text.view().data()); found != entries_.end())
      return found->second.ledger;
    if (bytes_ > sweep_at_) sweep();
    auto parsed = std::make_shared<const ParsedLedger>(Ledger::parse(text.view()));
    bytes_ += size_of(text);
    entries_.emplace(text.view().data(), Entry{text, parsed});
    return parsed;
  }

 private:
  struct Entry {
    kube::Symbol text;
    std::shared_ptr<const ParsedLedger> ledger;
  };

  // Sizes are those of the texts. A parsed ledger takes about eight times as much.
  static constexpr std::size_t kSmallestEntry = 512;
  static constexpr std::size_t kFirstSweep = std::size_t{16} << 10;
  static constexpr std::size_t kLargestCache = std::size_t{1} << 20;

  static std::size_t size_of(const kube::Symbol& text) {
    return std::max(text.view().size(), kSmallestEntry);
  }

  /// Drops the ledgers that no node has any more, or all of them if the cache is full.
  void sweep() {
    const bool is_full = bytes_ > kLargestCache;
    std::erase_if(entries_, [&](const auto& entry) { return is_full || !entry.second.text.is_shared(); });
    bytes_ = 0;
    for (const auto& [address, entry] : entries_) bytes_ += size_of(entry.text);
    sweep_at_ = std::clamp(2 * bytes_, kFirstSweep, kLargestCache);
  }

  /// By the address of the interned text, which saves comparing kilobytes. The entry keeps that text alive.
  std::unordered_map<const char*, Entry> entries_;
  std::size_t bytes_ = 0;
  std::size_t sweep_at_ = kFirstSweep;
};

struct NamedSection {
  std::string_view name;
  Ledger::Section keys;
  Ledger::Values Ledger::Originals::* originals;
};
constexpr std::array<NamedSection, 3> kSections{
    {{"labels", &Ledger::Entry::labels, &Ledger::Originals::labels},
     {"taints", &Ledger::Entry::taints, &Ledger::Originals::taints},
     {"annotations", &Ledger::Entry::annotations, &Ledger::Originals::annotations}}};

bool read_keys(const boost::json::value& json, Ledger::Keys& keys) {
  if (!json.is_array()) return false;
  for (const boost::json::value& key : json.get_array()) {
    if (!key.is_string()) return false;
    keys.emplace(key.get_string());
  }
  return true;
}

bool read_entry(const boost::json::value& json, std::int64_t version, Ledger::Entry& entry) {
  return json.is_object() && std::ranges::all_of(json.get_object(), [&](const auto& member) {
           if (member.key() == "labels") return read_keys(member.value(), entry.labels);
           if (member.key() == "annotations")
             return version >= 2 && read_keys(member.value(), entry.annotations);
           return member.key() == "taints" && read_keys(member.value(), entry.taints);
         });
}

bool read_originals(const boost::json::value& json, Ledger& ledger) {
  if (!json.is_object()) return false;
  for (const auto& [name, values] : json.get_object()) {
    const auto* const section = std::ranges::find(kSections, std::string_view(name), &NamedSection::name);
    if (section == kSections.end() || !values.is_object()) return false;
    for (const auto& [key, value] : values.get_object()) {
      if (!value.is_string() || ledger.owner(section->keys, key).empty()) return false;
      (ledger.originals.*section->originals).emplace(key, value.get_string());
    }
  }
  return true;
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
  if (version->get_int64() < 1 || version->get_int64() > kNewestVersion) {
    return std::unexpected(std::format("it has version {}, and this lb-operator reads versions 1 to {}",
                                       version->get_int64(), kNewestVersion));
  }
  const boost::json::value* const sources = root->if_contains("sources");
  const boost::json::value* const originals = root->if_contains("originals");
  if (sources == nullptr || !sources->is_object() || root->size() != (originals != nullptr ? 3 : 2)) {
    return std::unexpected("it must hold a version, a map of sources, any originals and nothing else");
  }
  for (const auto& [id, stored] : sources->get_object()) {
    Entry entry;
    if (id.empty() || !read_entry(stored, version->get_int64(), entry)) {
      return std::unexpected("a source is not lists of labels and taints");
    }
    if (entry != Entry()) ledger.sources.emplace(id, std::move(entry));
  }
  if (originals != nullptr && !read_originals(*originals, ledger)) {
    return std::unexpected("its originals are not values of marks that a source owns");
  }
  if (version->get_int64() != ledger.version()) {
    return std::unexpected(std::format("it has version {}, but the content of version {}",
                                       version->get_int64(), ledger.version()));
  }
  for (const auto& [id, entry] : ledger.sources) {
    for (const std::string& key : entry.labels) ledger.label_owners.try_emplace(key, id);
  }
  return ledger;
}

int Ledger::version() const {
  if (originals != Originals()) return 3;
  return std::ranges::all_of(sources, [](const auto& source) { return source.second.annotations.empty(); })
             ? 1
             : 2;
}

std::string Ledger::to_string() const {
  if (sources.empty()) return {};
  boost::json::object entries;
  for (const auto& [id, entry] : sources) {
    boost::json::object& json = entries[id].emplace_object();
    for (const NamedSection& section : kSections) {
      const Keys& keys = entry.*section.keys;
      if (!keys.empty()) json[section.name] = boost::json::array(keys.begin(), keys.end());
    }
  }
  boost::json::object root{{"version", version()}, {"sources", std::move(entries)}};
  boost::json::object values;
  for (const NamedSection& section : kSections) {
    for (const auto& [key, value] : originals.*section.originals) {
      boost::json::value& kept = values[section.name];
      (kept.is_object() ? kept.get_object() : kept.emplace_object())[key] = value;
    }
  }
  if (!values.empty()) root["originals"] = std::move(values);
  return boost::json::serialize(root);
}

Ledger::Values& Ledger::originals_in(Section section) {
  return originals.*std::ranges::find(kSections, section, &NamedSection::keys)->originals;
}

const Ledger::Values& Ledger::originals_in(Section section) const {
  return originals.*std::ranges::find(kSections, section, &NamedSection::keys)->originals;
}

bool has_originals(std::string_view ledger_text) {
  return ledger_text.starts_with(R"({"version":3,)");
}

std::string_view Ledger::owner(Section section, std::string_view key) const {
  for (const auto& [id, entry] : sources) {
    if ((entry.*section).contains(key)) return id;
  }
  return {};
}

std::shared_ptr<const ParsedLedger> read_ledger(const kube::Symbol& text) {
  thread_local LedgerCache cache;
  return cache.read(text);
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
