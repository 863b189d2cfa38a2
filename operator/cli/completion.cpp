#include "operator/cli/completion.hpp"

#include <ranges>

#include <CLI/CLI.hpp>

namespace lbo::cli {
namespace {

constexpr std::string_view kBashScript = R"sh(_lb_operator() {
  COMPREPLY=()
  local word
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _lb_operator lb-operator kubectl-lb
)sh";

constexpr std::string_view kZshScript = R"sh(#compdef lb-operator kubectl-lb
_lb-operator() {
  local -a found
  found=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _lb-operator ]]; then
  _lb-operator "$@"
else
  compdef _lb-operator lb-operator kubectl-lb
fi
)sh";

constexpr std::string_view kFishScript = R"sh(function __lb_operator_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l found ($words[1] __complete $words[2..] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c lb-operator -f -a '(__lb_operator_complete)'
complete -c kubectl-lb -f -a '(__lb_operator_complete)'
)sh";

/// An option with a fixed set of values has them as its type, such as `table|json`.
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  if (!type.contains('|')) return {};
  return type | std::views::split('|') | std::ranges::to<std::vector<std::string>>();
}

}  // namespace

std::string_view completion_script(Shell shell) {
  return shell == Shell::Bash ? kBashScript : shell == Shell::Zsh ? kZshScript : kFishScript;
}

std::vector<std::string> completions(const CLI::App& app, std::span<const char* const> words) {
  const std::string current = words.empty() ? "" : words.back();
  const CLI::App* command = nullptr;
  const CLI::Option* awaits_value = nullptr;
  for (const std::string word : words.first(words.empty() ? 0 : words.size() - 1)) {
    // bash splits `--output=json` into three words.
    if (word == "=" || std::exchange(awaits_value, nullptr) != nullptr) continue;
    if (word.starts_with('-')) {
      const CLI::Option* option = command != nullptr ? command->get_option_no_throw(word) : nullptr;
      if (option == nullptr) option = app.get_option_no_throw(word);
      if (option != nullptr && option->get_items_expected_max() > 0) awaits_value = option;
    } else if (command == nullptr) {
      command = app.get_subcommand_no_throw(word);
    }
  }

  std::vector<std::string> found;
  if (awaits_value != nullptr) {
    found = choices_of(*awaits_value);
  } else if (current.starts_with('-')) {
    const bool runs = command == nullptr || command->get_name() == "run";
    const auto applies = [&](const CLI::Option* option) { return runs || option->get_group() != "For run"; };
    const std::vector<const CLI::Option*> options =
        (command != nullptr ? *command : app).get_options(applies);
    for (const CLI::Option* option : options) {
      for (const std::string& name : option->get_lnames()) found.push_back("--" + name);
    }
  } else if (command == nullptr) {
    for (const CLI::App* one : app.get_subcommands({})) found.push_back(one->get_name());
  } else {
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_positional()) found.append_range(choices_of(*option));
    }
  }
  std::erase_if(found, [&](const std::string& one) { return !one.starts_with(current); });
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace lbo::cli
