#include "informer/kube/symbol.hpp"

#include <memory>
#include <unordered_map>

namespace informer::kube {

// Each key views the text of its own entry.
struct Symbol::Pool : std::unordered_map<std::string_view, std::unique_ptr<Entry>> {};

Symbol::Pool& Symbol::pool() {
  // Never destroyed, so that symbols with static lifetime may outlive every other object.
  thread_local auto* const instance = new Pool;
  return *instance;
}

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  auto found = pool().find(text);
  if (found == pool().end()) {
    auto entry = std::make_unique<Entry>(std::string(text));
    const std::string_view key = entry->text;
    found = pool().emplace(key, std::move(entry)).first;
  }
  entry_ = found->second.get();
  ++entry_->holders;
}

void Symbol::discard(Entry* entry) {
  pool().erase(pool().find(entry->text));
}

std::size_t Symbol::pool_size() {
  return pool().size();
}

}  // namespace informer::kube
