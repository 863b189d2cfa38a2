#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

/// Each shell's script asks the program itself, so no script goes out of date.
namespace lbo::cli {

inline constexpr std::string_view kCompleteCommand = "__complete";

enum class Shell { Bash, Zsh, Fish };

[[nodiscard]] std::string_view completion_script(Shell shell);
/// What the last of `words` may become. With none, the shell offers files.
[[nodiscard]] std::vector<std::string> completions(const CLI::App& app, std::span<const char* const> words);

}  // namespace lbo::cli
