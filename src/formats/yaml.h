#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace gpuward {

struct YamlEvent {
  enum class Kind { document, scalar, alias, map, map_end, list, list_end, end };

  Kind kind = Kind::end;
  std::string_view text;    // of a scalar, or the anchor that an alias names; good until the next event
  std::string_view anchor;  // that it defines
  bool is_plain = false;    // unquoted, and so perhaps a number, a truth value or null
  std::size_t line = 0;
};

// Reads YAML in constant memory. Errors name the line; the caller knows what to call the file.
class YamlEvents {
 public:
  using Read = std::function<Result<std::size_t>(std::span<char>)>;  // 0 at the end

  explicit YamlEvents(Read read);
  Result<YamlEvent> next();

  struct State;

 private:
  std::shared_ptr<State> state_;
};

// What a scalar means.
nlohmann::json yaml_scalar(const YamlEvent& scalar);

// Each document as JSON, with aliases and merge keys resolved. For small files: it refuses more than a million values,
// nesting deeper than 100, and a key that a map has twice.
Result<std::vector<nlohmann::ordered_json>> parse_yaml(std::string_view text);

// In block style, with quotes wherever a string could be taken for anything else.
std::string write_yaml(const nlohmann::ordered_json& document);

}  // namespace gpuward
