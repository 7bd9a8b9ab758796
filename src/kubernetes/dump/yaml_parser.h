#pragma once

#include <map>
#include <span>

#include "base/result.h"
#include "kubernetes/dump/tree.h"
#include "kubernetes/objects/text_pool.h"

namespace gpuward {
struct YamlEvent;
class YamlEvents;
}  // namespace gpuward

namespace gpuward::k8s {

// The block style in which kubectl prints, several times faster than libyaml. False for anything else, right or wrong.
bool parse_block_yaml(std::string_view text, Tree& tree);

// Parses the pieces of one file, and remembers anchors from one to the next.
class YamlParser {
 public:
  // The value is good until the next call, and for as long as `text` is.
  Result<Value> parse(std::string_view text, std::size_t first_line);
  Result<Value> parse_with_libyaml(std::string_view text, std::size_t first_line);

 private:
  struct Anchored {
    std::vector<Entry> entries;
    std::size_t bytes = 0;
    int depth = 0;
  };

  Result<Value> build(std::string_view text, std::size_t blank_lines_before);
  Result<void> add(YamlEvents& events, const YamlEvent& event, std::string_view key, int depth);
  Result<void> add_members(YamlEvents& events, int depth);
  Result<void> add_alias(const YamlEvent& alias, std::string_view key, int depth);
  void anchor(const std::string& name, std::span<const Entry> entries);

  Tree tree_;
  std::map<std::string, Anchored, std::less<>> anchors_;
  TextPool anchored_texts_;
  std::size_t copied_in_object_ = 0;  // bytes, by anchors and aliases
  std::size_t copied_in_file_ = 0;
};

}  // namespace gpuward::k8s
