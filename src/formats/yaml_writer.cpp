#include <yaml.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/json_access.h"
#include "formats/yaml.h"

// libyaml's text is unsigned char.
// NOLINTBEGIN(*-pro-type-reinterpret-cast)

namespace gpuward {
namespace {

using Tree = nlohmann::ordered_json;

// The library quotes what would break the syntax. Numbers, dates and truth values are for its caller to see to.
yaml_scalar_style_t style_of(std::string_view text) {
  if (contains(text, "\n")) return YAML_LITERAL_SCALAR_STYLE;
  const bool is_word = !text.empty() && (is_letter(text.front()) || text.front() == '/') &&
                       yaml_scalar({.text = text, .is_plain = true}).is_string();
  return is_word ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
}

class Writer {
 public:
  std::string write(const Tree& document) {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_width(&emitter_, -1);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_output(&emitter_, append, &text_);
    emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    value(document);
    emit(yaml_document_end_event_initialize, 1);
    yaml_emitter_flush(&emitter_);
    yaml_emitter_delete(&emitter_);
    return std::move(text_);
  }

 private:
  static int append(void* text, unsigned char* bytes, std::size_t size) {
    static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
    return 1;
  }

  bool emit(auto initialise, auto... arguments) {
    yaml_event_t event;
    return initialise(&event, arguments...) != 0 && yaml_emitter_emit(&emitter_, &event) != 0;
  }

  bool scalar(const std::string& text, yaml_scalar_style_t style) {
    return emit(yaml_scalar_event_initialize, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.c_str()),
                static_cast<int>(text.size()), 1, 1, style);
  }

  // The library refuses what is not UTF-8.
  void string(const std::string& text) {
    if (!scalar(text, style_of(text))) scalar(printable(text), YAML_DOUBLE_QUOTED_SCALAR_STYLE);
  }

  void value(const Tree& tree) {
    if (tree.is_object()) {
      emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
      for (const auto& [key, member] : tree.items()) {
        string(key);
        value(member);
      }
      emit(yaml_mapping_end_event_initialize);
    } else if (tree.is_array()) {
      emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
      for (const Tree& item : tree) value(item);
      emit(yaml_sequence_end_event_initialize);
    } else if (tree.is_string()) {
      string(json_access::text(tree));
    } else {
      scalar(tree.dump(), YAML_PLAIN_SCALAR_STYLE);
    }
  }

  yaml_emitter_t emitter_{};
  std::string text_;
};

}  // namespace

std::string write_yaml(const Tree& document) {
  return Writer().write(document);
}

}  // namespace gpuward

// NOLINTEND(*-pro-type-reinterpret-cast)
