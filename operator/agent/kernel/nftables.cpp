#include "operator/agent/kernel/nftables.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

#include <arpa/inet.h>
// After glibc's header, so that the kernel's leave out what both define.
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>

namespace lbo::agent::nft {
namespace {

/// So many fit a request.
constexpr std::size_t kElementsAtOnce = 64;

Request message(int type, int flags, std::uint8_t family) {
  return {NFNL_SUBSYS_NFTABLES << 8 | type, flags, bytes_of(nfgenmsg{.nfgen_family = family})};
}

Request batch_mark(int type) {
  return {type, 0, bytes_of(nfgenmsg{.res_id = htons(NFNL_SUBSYS_NFTABLES)})};
}

void put(Request& request, const Attribute& attribute) {
  if (attribute.nested.empty()) {
    request.put(attribute.type, attribute.value);
    return;
  }
  request.nest(attribute.type, [&] {
    for (const Attribute& inner : attribute.nested) put(request, inner);
  });
}

std::uint32_t size_of(Type type) {
  return type == Type::Ipv6 ? 16 : 4;
}

/// The messages that change one table.
class Batch {
 public:
  Batch(Netlink& socket, std::size_t largest, const Table& table)
      : socket_(socket), largest_(largest), table_(table) {}

  void remove_table() {
    // Deleting a table that is not there would fail the batch.
    add(NFT_MSG_NEWTABLE, NLM_F_CREATE, {});
    add(NFT_MSG_DELTABLE, 0, {});
  }

  /// What is new comes first and what is gone last, so that nothing refers to what is missing.
  void change_from(const Table& before) {
    add(NFT_MSG_NEWTABLE, NLM_F_CREATE, {});
    for (const auto& [name, chain] : table_.chains) {
      if (!before.chains.contains(name)) add_chain(name, chain);
    }
    for (const auto& [name, set] : table_.sets) {
      if (!before.sets.contains(name)) add_set(name, set);
    }
    for (const auto& [name, chain] : table_.chains) {
      const auto old = before.chains.find(name);
      if (old != before.chains.end() && old->second.rules == chain.rules) continue;
      if (old != before.chains.end()) flush_chain(name);
      for (const Rule& rule : chain.rules) add_rule(name, rule);
    }
    for (const auto& [name, set] : table_.sets) {
      const auto old = before.sets.find(name);
      change_elements(name, old == before.sets.end() ? std::span<const Element>() : old->second.elements,
                      set);
    }
    remove_rest_of(before);
  }

  /// Gives the first error of any part.
  std::error_code commit() {
    if (!error_ && !bytes_.empty()) {
      Packet whole(std::from_range, batch_mark(NFNL_MSG_BATCH_BEGIN).bytes());
      whole.append_range(std::exchange(bytes_, {}));
      whole.append_range(batch_mark(NFNL_MSG_BATCH_END).bytes());
      error_ = socket_.send(whole);
    }
    return error_;
  }

 private:
  void add(int type, int flags, const std::vector<Attribute>& attributes) {
    Request request = message(type, flags, table_.family);
    // Every kind of message names its table in attribute 1.
    request.put_text(NFTA_TABLE_NAME, table_.name);
    for (const Attribute& attribute : attributes) put(request, attribute);
    bytes_.append_range(request.bytes());
  }

  void add_chain(const std::string& name, const Chain& chain) {
    std::vector<Attribute> attributes{text(NFTA_CHAIN_NAME, name)};
    if (chain.hook) {
      attributes.push_back(text(NFTA_CHAIN_TYPE, chain.hook->type));
      attributes.push_back(
          {.type = NFTA_CHAIN_HOOK,
           .nested = {number(NFTA_HOOK_HOOKNUM, chain.hook->number),
                      number(NFTA_HOOK_PRIORITY, static_cast<std::uint32_t>(chain.hook->priority))}});
    }
    add(NFT_MSG_NEWCHAIN, NLM_F_CREATE, attributes);
  }

  void flush_chain(const std::string& name) { add(NFT_MSG_DELRULE, 0, {text(NFTA_RULE_CHAIN, name)}); }

  void add_rule(const std::string& chain, const Rule& rule) {
    Attribute expressions{.type = NFTA_RULE_EXPRESSIONS};
    for (const Expression& one : rule) {
      expressions.nested.push_back(
          {.type = NFTA_LIST_ELEM,
           .nested = {text(NFTA_EXPR_NAME, one.name), {.type = NFTA_EXPR_DATA, .nested = one.attributes}}});
    }
    add(NFT_MSG_NEWRULE, NLM_F_CREATE | NLM_F_APPEND, {text(NFTA_RULE_CHAIN, chain), std::move(expressions)});
  }

  void add_set(const std::string& name, const Set& set) {
    std::vector<Attribute> attributes{text(NFTA_SET_NAME, name), number(NFTA_SET_ID, ++sets_),
                                      number(NFTA_SET_KEY_TYPE, std::to_underlying(set.key)),
                                      number(NFTA_SET_KEY_LEN, size_of(set.key))};
    if (set.value != Type::None) {
      attributes.push_back(number(NFTA_SET_FLAGS, NFT_SET_MAP));
      attributes.push_back(number(NFTA_SET_DATA_TYPE, std::to_underlying(set.value)));
      if (set.value != Type::Verdict) attributes.push_back(number(NFTA_SET_DATA_LEN, size_of(set.value)));
    }
    add(NFT_MSG_NEWSET, NLM_F_CREATE, attributes);
  }

  void change_elements(const std::string& name, std::span<const Element> before, const Set& set) {
    std::vector<Element> gone;
    std::vector<Element> added;
    std::ranges::set_difference(before, set.elements, std::back_inserter(gone));
    std::ranges::set_difference(set.elements, before, std::back_inserter(added));
    for (const auto chunk : std::views::chunk(gone, kElementsAtOnce)) {
      add_elements(NFT_MSG_DELSETELEM, name, Type::None, {chunk.begin(), chunk.end()});
    }
    for (const auto chunk : std::views::chunk(added, kElementsAtOnce)) {
      add_elements(NFT_MSG_NEWSETELEM, name, set.value, {chunk.begin(), chunk.end()});
    }
  }

  void add_elements(int type, const std::string& set, Type value, std::span<const Element> elements) {
    if (bytes_.size() > largest_) std::ignore = commit();
    Attribute list{.type = NFTA_SET_ELEM_LIST_ELEMENTS};
    for (const Element& element : elements) {
      Attribute item{.type = NFTA_LIST_ELEM, .nested = {data(NFTA_SET_ELEM_KEY, element.key.bytes())}};
      if (value == Type::Verdict) {
        item.nested.push_back(verdict_data(NFTA_SET_ELEM_DATA, NFT_GOTO, element.chain));
      } else if (value != Type::None) {
        item.nested.push_back(data(NFTA_SET_ELEM_DATA, element.value.bytes()));
      }
      list.nested.push_back(std::move(item));
    }
    add(type, type == NFT_MSG_NEWSETELEM ? NLM_F_CREATE : 0,
        {text(NFTA_SET_ELEM_LIST_SET, set), std::move(list)});
  }

  void remove_rest_of(const Table& before) {
    auto chains = std::views::keys(before.chains) |
                  std::views::filter([&](const std::string& name) { return !table_.chains.contains(name); });
    for (const std::string& name : chains) flush_chain(name);
    for (const auto& [name, set] : before.sets) {
      if (table_.sets.contains(name)) continue;
      // Older kernels count a deleted map's references to chains until the transaction ends.
      if (set.value == Type::Verdict) change_elements(name, set.elements, {});
      add(NFT_MSG_DELSET, 0, {text(NFTA_SET_NAME, name)});
    }
    for (const std::string& name : chains) add(NFT_MSG_DELCHAIN, 0, {text(NFTA_CHAIN_NAME, name)});
  }

  Netlink& socket_;
  std::size_t largest_;
  const Table& table_;
  Packet bytes_;
  std::uint32_t sets_ = 0;
  std::error_code error_;
};

}  // namespace

Ruleset::Ruleset() : socket_(NETLINK_NETFILTER), largest_batch_(socket_.largest_batch()) {}

std::error_code Ruleset::change(const Table* before, const Table& after) {
  Batch batch(socket_, largest_batch_, after);
  if (before == nullptr || (after.chains.empty() && !before->chains.empty())) batch.remove_table();
  const Table none;
  if (!after.chains.empty()) batch.change_from(before != nullptr ? *before : none);
  return batch.commit();
}

bool Ruleset::accepts(const Table& table) {
  Batch batch(socket_, largest_batch_, table);
  batch.change_from({});
  batch.remove_table();
  return !batch.commit();
}

bool Ruleset::has(const Table& table) {
  std::size_t wanted = 0;
  std::size_t found = 0;
  for (const Chain& chain : std::views::values(table.chains)) wanted += chain.rules.size();
  Request rules = message(NFT_MSG_GETRULE, NLM_F_DUMP, table.family);
  bool interrupted = socket_.ask(rules.put_text(NFTA_RULE_TABLE, table.name), [&](const Response&) {
    ++found;
    return true;
  }) == std::errc::interrupted;
  for (const auto& [name, set] : table.sets) {
    wanted += set.elements.size();
    Request elements = message(NFT_MSG_GETSETELEM, NLM_F_DUMP, table.family);
    elements.put_text(NFTA_SET_ELEM_LIST_TABLE, table.name).put_text(NFTA_SET_ELEM_LIST_SET, name);
    interrupted |= socket_.ask(elements, [&](const Response& response) {
      found += Response::count_nested(response.attribute<nfgenmsg>(NFTA_SET_ELEM_LIST_ELEMENTS));
      return true;
    }) == std::errc::interrupted;
  }
  // What interrupted the dump has raised the generation, so the caller will ask again.
  return interrupted || found == wanted;
}

std::vector<std::pair<std::uint8_t, std::string>> Ruleset::tables() {
  std::vector<std::pair<std::uint8_t, std::string>> found;
  std::ignore =
      socket_.ask(message(NFT_MSG_GETTABLE, NLM_F_DUMP, NFPROTO_UNSPEC), [&](const Response& response) {
        found.emplace_back(response.header<nfgenmsg>().nfgen_family,
                           Response::text(response.attribute<nfgenmsg>(NFTA_TABLE_NAME)));
        return true;
      });
  return found;
}

std::uint32_t Ruleset::generation() {
  std::uint32_t id = 0;
  std::ignore = socket_.ask(message(NFT_MSG_GETGEN, 0, NFPROTO_UNSPEC), [&](const Response& response) {
    id = from_bytes<std::uint32_t>(response.attribute<nfgenmsg>(NFTA_GEN_ID));
    return true;
  });
  return id;
}

}  // namespace lbo::agent::nft
