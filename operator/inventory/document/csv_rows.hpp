#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace lbo::inventory::document {

/// As many as a spreadsheet has, since some export their empty columns.
inline constexpr std::size_t kMaxColumns = 16'384;

struct CsvRow {
  /// Where it starts.
  std::size_t line = 0;
  /// Unquoted, trimmed, and cut to `kMaxTextSize`.
  std::vector<std::string> cells;
  /// Why the cells cannot be trusted, or empty.
  std::string_view fault;
  bool has_line_end = false;
};

/// Reads RFC 4180 rows with any delimiter, and with spaces around the quotes.
class CsvRows {
 public:
  CsvRows(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  /// Moves to the next row that has a cell with text in it, and says whether there is one.
  bool next();
  [[nodiscard]] const CsvRow& row() const { return row_; }

 private:
  void read_row();
  std::string read_cell();
  std::string read_quoted();
  std::string_view take_to_cell_end();

  std::string_view rest_;
  char delimiter_;
  std::size_t line_ = 1;
  CsvRow row_;
};

}  // namespace lbo::inventory::document
