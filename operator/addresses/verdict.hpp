#pragma once

#include <map>
#include <optional>
#include <string>

#include "operator/addresses/roster.hpp"
#include "operator/api/condition.hpp"

namespace lbo::addresses {

struct Fault {
  api::Verdict verdict;
  /// The agents refuse the address, so it must not be published.
  bool not_ours = false;
};

/// The condition's reason for what an agent reports.
[[nodiscard]] std::string_view reason_for(Problem problem);

/// Why the group's addresses do not answer, by the agents' reports. `subject` stands for them in the message.
[[nodiscard]] std::optional<Fault> group_fault(const Group& group, const std::string& subject,
                                               const Roster& roster);

/// Why one address is withheld from its group: by the holders, or if there is none, by any candidate.
[[nodiscard]] std::map<Ip, Fault> address_faults(const Group& group, const Agents& agents);

/// The members other than the first holder that could answer for the group's addresses.
[[nodiscard]] std::size_t count_backups(const Group& group, const Roster& roster);

}  // namespace lbo::addresses
