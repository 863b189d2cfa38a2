#include <algorithm>
#include <format>
#include <optional>
#include <ranges>

#include "operator/inventory/document/csv_rows.hpp"
#include "operator/inventory/document/formats.hpp"
#include "operator/inventory/document/text.hpp"

namespace lbo::inventory::document {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";
constexpr int kMaxTitleRows = 100;
constexpr std::size_t kMaxTitleBytes = std::size_t{1} << 20;

bool is_hostname_heading(const std::string& cell) {
  return lower_case(cell) == "hostname";
}

/// How many rows there are up to and with the header, if this delimiter finds one.
std::optional<int> rows_to_header(std::string_view text, char delimiter, std::size_t least_columns) {
  CsvRows rows(text.substr(0, kMaxTitleBytes), delimiter);
  for (int titles = 0; titles <= kMaxTitleRows && rows.next(); ++titles) {
    const CsvRow& row = rows.row();
    if (!row.fault.empty() || row.cells.size() < least_columns) continue;
    if (std::ranges::any_of(row.cells, is_hostname_heading)) return titles + 1;
  }
  return std::nullopt;
}

/// The header settles the delimiter: it is the one that makes `hostname` a cell of its own. That word alone
/// on a line may be a title, so it is the last resort.
CsvRows find_header(std::string_view text) {
  for (const std::size_t least_columns : {2U, 1U}) {
    for (const char delimiter : kDelimiters) {
      const auto count = rows_to_header(text, delimiter, least_columns);
      if (!count) continue;
      CsvRows rows(text, delimiter);
      for (int i = 0; i < *count; ++i) rows.next();
      if (std::ranges::any_of(rows.row().cells, is_hostname_heading)) return rows;
    }
  }
  throw Refusal(
      "no row has a column named hostname; start with a header such as hostname,rack, separated by commas, "
      "semicolons or tabs, or correct spec.format");
}

class Table {
 public:
  explicit Table(CsvRow header)
      : header_(std::move(header)),
        name_column_(std::ranges::find_if(header_.cells, is_hostname_heading) - header_.cells.begin()) {
    if (std::ranges::count_if(header_.cells, is_hostname_heading) > 1) {
      throw Refusal("the header on line {} has two hostname columns; keep one", header_.line);
    }
    while (header_.cells.back().empty()) header_.cells.pop_back();
  }

  void add(const CsvRow& row, Collector& hosts) const {
    if (is_comment(row)) return;
    check(row);
    if (repeats_header(row)) return;
    Entry entry{.place = std::format("line {}", row.line)};
    for (std::size_t column = 0; column < std::min(row.cells.size(), header_.cells.size()); ++column) {
      const std::string& cell = row.cells[column];
      if (column == name_column_) {
        entry.hostname = cell;
      } else if (!cell.empty()) {
        entry.labels.push_back({header_.cells[column], cell});
      }
    }
    hosts.add(entry);
  }

 private:
  /// In any other first column, `#12` may be a value.
  [[nodiscard]] bool is_comment(const CsvRow& row) const {
    return row.fault.empty() && row.cells.front().starts_with('#') &&
           (name_column_ == 0 || row.cells.size() == 1);
  }

  [[nodiscard]] bool repeats_header(const CsvRow& row) const {
    if (row.cells.size() <= name_column_ || !is_hostname_heading(row.cells[name_column_])) return false;
    if (std::ranges::equal(row.cells | std::views::take(header_.cells.size()), header_.cells)) return true;
    throw Refusal("lines {} and {} are two different headers; keep one", header_.line, row.line);
  }

  void check(const CsvRow& row) const {
    const std::size_t columns = header_.cells.size();
    if (!row.fault.empty()) throw Refusal("line {} {}", row.line, row.fault);
    if (!std::ranges::all_of(row.cells | std::views::drop(columns), &std::string::empty)) {
      throw Refusal(
          "line {} has more cells than the {} of the header on line {}; name every column, and quote "
          "cells that hold the delimiter",
          row.line, columns, header_.line);
    }
    // Some spreadsheets leave out the empty cells at a row's end, but they do end the line.
    if (row.cells.size() < columns && !row.has_line_end) {
      throw Refusal(
          "line {} ends after {} of {} cells, so the document looks cut off; supply all of it, or end "
          "the line",
          row.line, row.cells.size(), columns);
    }
  }

  CsvRow header_;
  std::size_t name_column_;
};

}  // namespace

void read_csv(std::string_view text, Collector& hosts) {
  CsvRows rows = find_header(text);
  const Table table(rows.row());
  while (rows.next()) table.add(rows.row(), hosts);
}

}  // namespace lbo::inventory::document
