#include "views/style.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward {
namespace {

std::string wrapped_in(bool colour, std::string_view code, std::string_view text) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

std::vector<std::string> align_columns(const Table& rows) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; !rows.empty() && column < rows[0].size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return row[column].empty(); })) continue;
    std::size_t widest = 0;
    for (const auto& row : rows) widest = std::max(widest, printable(row[column]).size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      lines[i] += fmt::format("{:<{}}  ", rows[i][column].empty() ? "-" : printable(rows[i][column]), widest);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return lines;
}

}  // namespace

std::string Style::bold(std::string_view text) const {
  return wrapped_in(colour, "1", text);
}

std::string Style::dim(std::string_view text) const {
  return wrapped_in(colour, "2", text);
}

std::string Style::in_colour_of(Verdict verdict, std::string_view text) const {
  constexpr std::array kCodes{"1;32", "1;33", "1;31", "1;35"};
  return wrapped_in(colour, kCodes.at(static_cast<std::size_t>(verdict)), text);
}

std::string Style::labelled(std::string_view label, std::string_view text) const {
  constexpr std::size_t kIndent = 12;
  std::string out = "  " + dim(fmt::format("{:<{}}", label, kIndent - 2));
  std::size_t column = kIndent;
  bool in_command = false;  // a command stays on one line, so that it can be copied
  const std::string safe = printable(text);
  std::string_view rest = safe;
  for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
    const bool opens_command = word == "run:" || word == "Run:";
    const std::size_t needed = word.size() + (opens_command ? std::min(rest.find(". "), rest.size()) : 0);
    if (column > kIndent) {
      const bool breaks = !in_command && column + 1 + needed > width;
      out += breaks ? '\n' + std::string(kIndent, ' ') : " ";
      column = breaks ? kIndent : column + 1;
    }
    out += word;
    column += word.size();
    in_command = opens_command || (in_command && !word.ends_with('.') && !word.ends_with(','));
  }
  return out + '\n';
}

std::string plain_table(const Table& rows, const Style& style) {
  return verdict_table(rows, {}, style);
}

std::string verdict_table(const Table& rows, const std::vector<Verdict>& verdicts, const Style& style) {
  const std::vector<std::string> lines = align_columns(rows);
  std::string out = style.dim(lines[0]) + '\n';
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::size_t last_word = lines[i].rfind(' ') + 1;
    out += verdicts.empty()
               ? lines[i]
               : lines[i].substr(0, last_word) + style.in_colour_of(verdicts.at(i - 1), lines[i].substr(last_word));
    out += '\n';
  }
  return out;
}

}  // namespace gpuward
