#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "model/gpu.h"

// Flat records for programs to read, as CSV or JSON. They are written straight into a string, since there may be
// millions.

namespace gpuward {

struct Cell {
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::string>>;

  std::string_view name;
  Value value;

  Cell(std::string_view its_name, Value its_value) : name(its_name), value(std::move(its_value)) {}
  template <class T>
  Cell(std::string_view its_name, const std::optional<T>& reading)
      : name(its_name), value(reading ? Value(*reading) : Value()) {}
};
using Cells = std::vector<Cell>;

// RFC 4180, with line feeds. A text that a spreadsheet would run as a formula gets an apostrophe in front.
void append_csv_heading(const Cells& cells, std::string& out);
void append_csv_row(const Cells& cells, std::string& out);

void append_json_object(const Cells& cells, std::string& out);  // on one line

}  // namespace gpuward
