#include "informer/kube/selector.hpp"
#include "informer/kube/time.hpp"
#include "operator/nodes/ledger.hpp"
#include "tests/fuzz/properties/properties.hpp"

namespace lbo::properties {

bool check_duration(std::string_view input) {
  const auto duration = kube::parse_duration(input);
  if (!duration) return refused(duration.error());
  require(duration->count() >= 0 && *duration <= std::chrono::years(10), "a duration is from 0 to ten years");
  require(kube::parse_duration(kube::format_duration(*duration)) ==
              std::chrono::floor<std::chrono::milliseconds>(*duration),
          "a duration reads back to the millisecond");
  if (*duration < std::chrono::years(9)) {
    require(kube::parse_duration(std::string(input) + "1s") == *duration + std::chrono::seconds(1),
            "parts add up");
  }
  return true;
}

bool check_ledger(std::string_view input) {
  const auto ledger = nodes::Ledger::parse(input);
  if (!ledger) return refused(ledger.error());
  const std::string text = ledger->to_string();
  require(nodes::Ledger::parse(text) == *ledger, "a ledger reads back as it was written");
  require(text.empty() == ledger->sources.empty(), "only an empty ledger has no text");
  if (!text.empty()) {
    require(!nodes::Ledger::parse(text.substr(0, 1 + input.size() % (text.size() - 1))),
            "a ledger that is cut short is unreadable, not smaller");
  }
  return true;
}

bool check_selector(std::string_view input) {
  using informer::kube::Selector;
  const auto selector = Selector::parse(input);
  if (!selector) return refused(selector.error());
  for (const auto& requirement : selector->requirements) {
    require(!requirement.problem(), "a parsed requirement is valid");
  }
  require(Selector::parse(selector->to_string()) == *selector, "a selector reads back as it was written");
  require(!selector->requirements.empty() || input.find_first_not_of(" \t\r\n") == std::string_view::npos,
          "only blank text selects everything");
  return true;
}

}  // namespace lbo::properties
