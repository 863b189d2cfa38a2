#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lbo::cli {

/// On standard output, at once, with control characters escaped.
void print_line(std::string_view line);
/// In aligned columns; the first row is the heading.
void print_table(const std::vector<std::vector<std::string>>& rows);

/// One line on standard error.
void print_warning(std::string_view message);
/// One line on standard error. Returns the exit code 1.
int fail(std::string_view message);

}  // namespace lbo::cli
