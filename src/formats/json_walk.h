#pragma once

#include <functional>
#include <string_view>
#include <variant>

#include "base/result.h"

namespace gpuward {

struct JsonItem {
  struct Object {};
  struct List {};
  struct End {};  // of an object

  std::string_view path;  // such as "[].fault_type.Level"; a document's own is empty
  std::variant<std::nullptr_t, bool, double, std::string_view, Object, List, End> value;
  std::size_t line = 0;
};

constexpr std::size_t kDeepestJson = 32;

// Visits every value of every JSON document in `text` without building a tree, so that size costs no memory. Lines
// around the documents, such as prompts, are passed over. Stops at the visitor's first error. Its own name the line.
Result<void> walk_json(std::string_view text, const std::function<Result<void>(const JsonItem&)>& visit);

}  // namespace gpuward
