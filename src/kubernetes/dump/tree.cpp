#include "kubernetes/dump/tree.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/yaml.h"

namespace gpuward::k8s {
namespace {

using Type = Entry::Type;

void add_json(Tree& tree, std::string_view key, const nlohmann::json& json, int depth) {
  if (json.is_string()) return tree.add(key, Type::string, json.get_ref<const std::string&>());
  if (json.is_null() || depth > kDeepestNesting) return tree.add(key, Type::null);
  if (json.is_primitive()) return tree.add(key, Type::unquoted, tree.decoded.emplace_back(json.dump()));
  const std::size_t opened = tree.open(key, json.is_object() ? Type::map : Type::list);
  for (auto each = json.begin(); each != json.end(); ++each) {
    add_json(tree, json.is_object() ? each.key() : std::string_view(), *each, depth + 1);
  }
  tree.close(opened);
}

}  // namespace

std::size_t Value::count() const {
  std::size_t count = 0;
  for (auto each = begin(); each != end(); ++each) ++count;
  return count;
}

bool Value::is_true() const {
  const std::string word = to_lower(text());
  return word == "true" || word == "yes" || word == "on";  // Kubernetes reads YAML 1.1
}

void Tree::add_unquoted(std::string_view key, std::string_view text) {
  if (text.empty() || text == "null" || text == "~" || text == "Null" || text == "NULL") return add(key, Type::null);
  add(key, Type::unquoted, text);
}

nlohmann::json json_of(Value value) {
  if (!value) return nullptr;
  if (value.type() == Type::string) return value.text();
  if (value.type() == Type::unquoted) {
    return yaml_scalar({.kind = YamlEvent::Kind::scalar, .text = value.text(), .is_plain = true});
  }
  nlohmann::json json = value.type() == Type::map ? nlohmann::json::object() : nlohmann::json::array();
  for (const Value each : value) {
    if (json.is_object()) {
      json.emplace(each.key(), json_of(each));
    } else {
      json.push_back(json_of(each));
    }
  }
  return json;
}

Tree tree_of(const nlohmann::json& json) {
  Tree tree;
  add_json(tree, {}, json, 0);
  return tree;
}

}  // namespace gpuward::k8s
