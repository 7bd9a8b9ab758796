#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"

namespace gpuward {

// How text is laid out for a reader. Whatever comes from the input goes through printable() first.
struct Style {
  bool colour = false;
  std::size_t width = 100;

  [[nodiscard]] std::string bold(std::string_view text) const;
  [[nodiscard]] std::string dim(std::string_view text) const;
  [[nodiscard]] std::string in_colour_of(Verdict verdict, std::string_view text) const;

  // "  label     text", with the text wrapped under itself. Ends with a newline.
  [[nodiscard]] std::string labelled(std::string_view label, std::string_view text) const;
};

// The first row is the heading. Columns are as wide as their widest cell, and empty ones are left out.
using Table = std::vector<std::vector<std::string>>;
std::string plain_table(const Table& rows, const Style& style);

// The same, with the last word of each row in the colour of its verdict.
std::string verdict_table(const Table& rows, const std::vector<Verdict>& verdicts, const Style& style);

}  // namespace gpuward
