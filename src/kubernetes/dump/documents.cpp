#include "kubernetes/dump/documents.h"

#include "base/text.h"

namespace gpuward::k8s {
namespace {

// JSON is often one huge line, so only its first characters are looked at.
std::string_view start_of(Window& window) {
  constexpr std::size_t kEnough = 1024;
  if (window.text().size() < kEnough) window.extend();
  return window.text().substr(0, kEnough);
}

// Unlike a prompt in brackets, and YAML in flow style.
bool opens_json(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const bool is_list = take(text, "[");
  if (!is_list && !take(text, "{")) return false;
  take_spaces(text);
  return text.empty() || contains(is_list ? "{[]" : "\"}", text.substr(0, 1));
}

}  // namespace

Result<void> read_documents(ByteSource& text, Collector& collector) {
  Window window(text);
  YamlParser yaml;
  Result<void> outcome;
  while (outcome && !start_of(window).empty()) {
    if (opens_json(start_of(window))) {
      outcome = read_json_document(window, collector);
    } else if (opens_yaml_document(window.line_at(0))) {
      outcome = read_yaml_document(window, yaml, collector);
    } else {
      window.skip_line();
    }
  }
  if (window.problem()) return fail(*window.problem());
  return outcome;
}

}  // namespace gpuward::k8s
