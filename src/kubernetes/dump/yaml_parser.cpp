#include "kubernetes/dump/yaml_parser.h"

#include <algorithm>
#include <set>

#include "formats/yaml.h"

namespace gpuward::k8s {
namespace {

using Kind = YamlEvent::Kind;
using Type = Entry::Type;

constexpr std::size_t kMostCopiedMib = 1024;

int depth_of(Value value) {
  int deepest = 0;
  for (const Value each : value) deepest = std::max(deepest, 1 + depth_of(each));
  return deepest;
}

// The members that "<<" brings in: of one map, or of each in a list.
void append_merged(std::span<const Entry> value, std::vector<Entry>& merged) {
  if (value.front().type == Type::map) merged.insert(merged.end(), value.begin() + 1, value.end());
  for (std::size_t at = 1; value.front().type == Type::list && at < value.size(); at += value[at].size) {
    append_merged(value.subspan(at, value[at].size), merged);
  }
}

}  // namespace

Result<Value> YamlParser::parse(std::string_view text, std::size_t first_line) {
  tree_.clear();
  if (parse_block_yaml(text, tree_)) return tree_.root();
  return parse_with_libyaml(text, first_line);
}

// Only for an error is it worth reading as many blank lines as put the right number in its message.
Result<Value> YamlParser::parse_with_libyaml(std::string_view text, std::size_t first_line) {
  const auto value = build(text, 0);
  return value ? value : build(text, first_line - 1);
}

Result<Value> YamlParser::build(std::string_view text, std::size_t blank_lines_before) {
  tree_.clear();
  copied_in_object_ = 0;
  YamlEvents events([&](std::span<char> buffer) -> Result<std::size_t> {
    const std::size_t blanks = std::min(blank_lines_before, buffer.size());
    std::fill_n(buffer.begin(), blanks, '\n');
    blank_lines_before -= blanks;
    const std::size_t count = text.copy(buffer.data() + blanks, buffer.size() - blanks);
    text.remove_prefix(count);
    return blanks + count;
  });
  while (true) {
    const auto event = events.next();
    if (!event) return fail(event.error());
    if (event->kind == Kind::end) return tree_.root();
    if (event->kind == Kind::document) continue;
    if (const auto added = add(events, *event, {}, 0); !added) return fail(added.error());
  }
}

Result<void> YamlParser::add(YamlEvents& events, const YamlEvent& event, std::string_view key, int depth) {
  if (depth > kDeepestNesting) return fail("line {}: it is nested more than {} deep", event.line, kDeepestNesting);
  if (tree_.entries.size() >= kMostValues) {
    return fail("line {}: an object has more than {} values", event.line, kMostValues);
  }
  if (copied_in_object_ > kLargestObjectMib << 20 || copied_in_file_ > kMostCopiedMib << 20) {
    return fail("line {}: its aliases expand to more than {} MiB in an object, or {} MiB in all", event.line,
                kLargestObjectMib, kMostCopiedMib);
  }
  if (event.kind == Kind::alias) return add_alias(event, key, depth);
  const std::string name(event.anchor);
  const std::size_t first = tree_.entries.size();
  if (event.kind == Kind::scalar) {
    const std::string& text = tree_.decoded.emplace_back(event.text);
    event.is_plain ? tree_.add_unquoted(key, text) : tree_.add(key, Type::string, text);
  } else if (event.kind == Kind::map) {
    tree_.open(key, Type::map);
    if (auto added = add_members(events, depth + 1); !added) return added;
  } else {
    tree_.open(key, Type::list);
    for (auto item = events.next(); !item || item->kind != Kind::list_end; item = events.next()) {
      if (!item) return fail(item.error());
      if (auto added = add(events, *item, {}, depth + 1); !added) return added;
    }
  }
  tree_.close(first);
  if (!name.empty()) anchor(name, std::span(tree_.entries).subspan(first));
  return {};
}

Result<void> YamlParser::add_members(YamlEvents& events, int depth) {
  const std::size_t opened = tree_.entries.size() - 1;
  std::vector<Entry> merged;
  for (auto key = events.next(); !key || key->kind != Kind::map_end; key = events.next()) {
    if (!key) return fail(key.error());
    if (key->kind != Kind::scalar) return fail("line {}: a key is not a text", key->line);
    const bool merges = key->is_plain && key->text == "<<";
    const std::string& name = tree_.decoded.emplace_back(key->text);
    const std::size_t first = tree_.entries.size();
    auto added = events.next().and_then([&](const YamlEvent& value) { return add(events, value, name, depth); });
    if (!added) return added;
    if (!merges) continue;
    append_merged(std::span(tree_.entries).subspan(first), merged);
    tree_.entries.resize(first);
  }
  if (merged.empty()) return {};
  tree_.close(opened);
  std::set<std::string_view> keys;
  for (const Value member : Value(tree_.entries[opened])) keys.insert(member.key());
  for (auto member = merged.begin(); member != merged.end(); member += member->size) {
    if (keys.insert(member->key).second) tree_.entries.insert(tree_.entries.end(), member, member + member->size);
  }
  return {};
}

Result<void> YamlParser::add_alias(const YamlEvent& alias, std::string_view key, int depth) {
  const auto found = anchors_.find(alias.text);
  if (found == anchors_.end()) return fail("line {}: no anchor is called {}", alias.line, alias.text);
  const Anchored& value = found->second;
  if (depth + value.depth > kDeepestNesting) {
    return fail("line {}: it is nested more than {} deep", alias.line, kDeepestNesting);
  }
  const std::size_t first = tree_.entries.size();
  tree_.entries.insert(tree_.entries.end(), value.entries.begin(), value.entries.end());
  tree_.entries[first].key = key;
  copied_in_object_ += value.bytes;
  copied_in_file_ += value.bytes;
  return {};
}

void YamlParser::anchor(const std::string& name, std::span<const Entry> entries) {
  Anchored value{.entries = {entries.begin(), entries.end()}, .depth = depth_of(Value(entries.front()))};
  for (Entry& entry : value.entries) {
    entry.key = anchored_texts_.shared(entry.key);
    entry.text = anchored_texts_.shared(entry.text);
    value.bytes += sizeof entry + entry.key.size() + entry.text.size();
  }
  copied_in_object_ += value.bytes;
  copied_in_file_ += value.bytes;
  anchors_[name] = std::move(value);
}

}  // namespace gpuward::k8s
