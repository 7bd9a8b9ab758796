#include "formats/yaml.h"

#include <yaml.h>

#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/lists.h"
#include "base/text.h"

// libyaml's events are a tagged union, and its text is unsigned char.
// NOLINTBEGIN(*-pro-type-union-access,*-pro-type-reinterpret-cast)

namespace gpuward {

struct YamlEvents::State {
  explicit State(Read source) : read(std::move(source)) {
    yaml_parser_initialize(&parser);
    yaml_parser_set_input(&parser, fill, this);
  }
  State(const State&) = delete;
  State(State&&) = delete;
  State& operator=(const State&) = delete;
  State& operator=(State&&) = delete;
  ~State() {
    yaml_event_delete(&event);
    yaml_parser_delete(&parser);
  }

  static int fill(void* self, unsigned char* buffer, std::size_t size, std::size_t* filled) {
    State& state = *static_cast<State*>(self);
    const auto count = state.read({reinterpret_cast<char*>(buffer), size});
    if (!count) state.read_error = count.error();
    *filled = count.value_or(0);
    return count ? 1 : 0;
  }

  Read read;
  std::optional<Error> read_error;
  yaml_parser_t parser{};
  yaml_event_t event{};
};

namespace {

using Tree = nlohmann::ordered_json;
using Kind = YamlEvent::Kind;

std::string_view text_of(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::optional<YamlEvent> translate(const yaml_event_t& event) {
  const auto& data = event.data;
  switch (event.type) {
    case YAML_STREAM_START_EVENT:
    case YAML_DOCUMENT_END_EVENT:
      return std::nullopt;
    case YAML_DOCUMENT_START_EVENT:
      return YamlEvent{Kind::document};
    case YAML_SCALAR_EVENT:
      return YamlEvent{Kind::scalar,
                       {reinterpret_cast<const char*>(data.scalar.value), data.scalar.length},
                       text_of(data.scalar.anchor),
                       data.scalar.style == YAML_PLAIN_SCALAR_STYLE && text_of(data.scalar.tag) != YAML_STR_TAG};
    case YAML_ALIAS_EVENT:
      return YamlEvent{Kind::alias, text_of(data.alias.anchor)};
    case YAML_MAPPING_START_EVENT:
      return YamlEvent{Kind::map, "", text_of(data.mapping_start.anchor)};
    case YAML_SEQUENCE_START_EVENT:
      return YamlEvent{Kind::list, "", text_of(data.sequence_start.anchor)};
    case YAML_MAPPING_END_EVENT:
      return YamlEvent{Kind::map_end};
    case YAML_SEQUENCE_END_EVENT:
      return YamlEvent{Kind::list_end};
    default:
      return YamlEvent{Kind::end};
  }
}

class TreeBuilder {
 public:
  explicit TreeBuilder(YamlEvents& events) : events_(events) {}

  Result<Tree> value(const YamlEvent& first, int depth) {
    constexpr int kDeepest = 100;
    constexpr std::size_t kMostValues = 1'000'000;
    if (depth > kDeepest) return fail("line {}: it is nested more than {} deep", first.line, kDeepest);
    const std::string anchor(first.anchor);
    const std::size_t weight_before = weight_;
    const int deepest_before = std::exchange(deepest_, depth);
    const Anchored* named = nullptr;
    if (first.kind == Kind::alias) {
      const auto found = anchors_.find(first.text);
      if (found == anchors_.end()) return fail("line {}: no anchor is named {}", first.line, printable(first.text));
      named = &found->second;
      deepest_ = depth + named->height;
    }
    weight_ += named != nullptr ? named->weight : 1 + first.text.size() / 64;
    if (weight_ > kMostValues) return fail("line {}: it has more than a million values", first.line);
    if (deepest_ > kDeepest) return fail("line {}: it is nested more than {} deep", first.line, kDeepest);

    Result<Tree> tree = named != nullptr           ? Result<Tree>(named->tree)
                        : first.kind == Kind::map  ? map(depth)
                        : first.kind == Kind::list ? list(depth)
                                                   : Result<Tree>(Tree(yaml_scalar(first)));
    if (tree && !anchor.empty()) {
      anchors_[anchor] = {*tree, weight_ - weight_before, deepest_ - depth};
      weight_ += weight_ - weight_before;
    }
    deepest_ = std::max(deepest_, deepest_before);
    return tree;
  }

 private:
  struct Anchored {
    Tree tree;
    std::size_t weight = 0;
    int height = 0;
  };

  Result<Tree> list(int depth) {
    Tree items = Tree::array();
    while (true) {
      const auto event = events_.next();
      if (!event) return fail(event.error());
      if (event->kind == Kind::list_end) return items;
      auto item = value(*event, depth + 1);
      if (!item) return item;
      items.push_back(std::move(*item));
    }
  }

  // The tree would search its keys one by one, so they are checked here.
  Result<Tree> map(int depth) {
    std::vector<std::pair<std::string, Tree>> members;
    std::set<std::string> keys;
    Tree merged = Tree::array();
    while (true) {
      const auto key = events_.next();
      if (!key) return fail(key.error());
      if (key->kind == Kind::map_end) break;
      if (key->kind != Kind::scalar) return fail("line {}: a key must be text", key->line);
      std::string name(key->text);
      const bool merges = key->is_plain && name == "<<";
      if (!merges && !keys.insert(name).second)
        return fail("line {}: the key {} is there twice", key->line, printable(name));
      auto member = events_.next().and_then([&](const YamlEvent& first) { return value(first, depth + 1); });
      if (!member) return member;
      if (!merges) {
        members.emplace_back(std::move(name), std::move(*member));
      } else if (member->is_array()) {
        merged.insert(merged.end(), member->begin(), member->end());
      } else {
        merged.push_back(std::move(*member));
      }
    }
    return assemble(std::move(members), std::move(keys), merged);
  }

  static Tree assemble(std::vector<std::pair<std::string, Tree>> members, std::set<std::string> keys,
                       const Tree& merged) {
    for (const Tree& source : merged) {
      for (const auto& [name, member] : source.items()) {
        if (source.is_object() && keys.insert(name).second) members.emplace_back(name, member);
      }
    }
    return Tree::object_t(std::make_move_iterator(members.begin()), std::make_move_iterator(members.end()));
  }

  YamlEvents& events_;
  std::map<std::string, Anchored, std::less<>> anchors_;
  std::size_t weight_ = 0;  // values so far, with aliases at what they cost to copy
  int deepest_ = 0;
};

}  // namespace

YamlEvents::YamlEvents(Read read) : state_(std::make_shared<State>(std::move(read))) {}

Result<YamlEvent> YamlEvents::next() {
  yaml_parser_t& parser = state_->parser;
  while (true) {
    yaml_event_delete(&state_->event);
    if (yaml_parser_parse(&parser, &state_->event) == 0) {
      if (state_->read_error) return fail(*state_->read_error);
      const char* problem = parser.problem != nullptr ? parser.problem : "out of memory";
      if (parser.error == YAML_READER_ERROR) return fail("byte {}: {}", parser.problem_offset + 1, problem);
      return fail("line {}: {}", parser.problem_mark.line + 1, problem);
    }
    if (auto event = translate(state_->event)) {
      event->line = state_->event.start_mark.line + 1;
      return *event;
    }
  }
}

// Kubernetes reads YAML 1.1, in which "yes" and "off" are truth values.
nlohmann::json yaml_scalar(const YamlEvent& scalar) {
  constexpr auto kTrue = std::to_array<std::string_view>({"true", "yes", "on", "y"});
  constexpr auto kFalse = std::to_array<std::string_view>({"false", "no", "off", "n"});
  const std::string_view text = scalar.text;
  if (!scalar.is_plain) return text;
  const std::string word = to_lower(text.substr(0, 6));
  if (word.empty() || word == "~" || word == "null") return nullptr;
  if (holds(kTrue, word) || holds(kFalse, word)) return holds(kTrue, word);
  if (!is_digit(text.back())) return text;
  if (const auto integer = parse_integer(text)) return *integer;
  double decimal = 0;
  const char* const end = std::to_address(text.end());
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), end, decimal);
  return error == std::errc() && rest == end ? nlohmann::json(decimal) : nlohmann::json(text);
}

Result<std::vector<Tree>> parse_yaml(std::string_view text) {
  YamlEvents events([&](std::span<char> buffer) -> Result<std::size_t> {
    const std::size_t count = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(count);
    return count;
  });
  TreeBuilder builder(events);
  std::vector<Tree> documents;
  while (true) {
    const auto event = events.next();
    if (!event) return fail(event.error());
    if (event->kind == Kind::end) return documents;
    if (event->kind == Kind::document) continue;
    auto document = builder.value(*event, 0);
    if (!document) return fail(document.error());
    if (!document->is_null()) documents.push_back(std::move(*document));
  }
}

}  // namespace gpuward

// NOLINTEND(*-pro-type-union-access,*-pro-type-reinterpret-cast)
