#include "operator/cli/output.hpp"

#include <algorithm>
#include <iostream>

#include "informer/http/text.hpp"

namespace lbo::cli {

void print_line(std::string_view line) {
  std::cout << http::escape_controls(line) << '\n' << std::flush;
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  constexpr std::size_t kGap = 3;
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] + kGap - row[i].size(), ' ');
    }
    print_line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_warning(std::string_view message) {
  std::cerr << "lb-operator: " << http::escape_controls(message) << '\n';
}

int fail(std::string_view message) {
  print_warning(message);
  return 1;
}

}  // namespace lbo::cli
