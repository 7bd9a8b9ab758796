#include "config/section.h"

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {

std::optional<Error> Section::read_file(const toml::table& root, const std::string& file,
                                        const std::function<void(Section&)>& read) {
  std::optional<Error> error;
  Section(root, file, error).visit(read);
  return error;
}

void Section::visit(const std::function<void(Section&)>& read) {
  if (error_) return;
  read(*this);
  for (const auto& [key, value] : table_) {
    if (holds(known_keys_, key.str())) continue;
    error_.reset();  // a misspelt key is the cause of whatever else seems to be missing
    return refuse(key.str(),
                  fmt::format("unknown key '{}'; the nearest is '{}'", key.str(), nearest(key.str(), known_keys_)));
  }
}

const toml::node* Section::find(std::string_view key) {
  known_keys_.push_back(key);
  return table_.get(key);
}

void Section::refuse(std::string_view key, std::string_view why) {
  const auto entry = table_.find(key);
  const auto line = (entry != table_.end() ? entry->first.source() : table_.source()).begin.line;
  if (!error_) error_ = Error{fmt::format("{}:{}: {}", file_, line, why)};
}

Number Section::integer(std::string_view key, std::int64_t least, std::int64_t most) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  const Number value = node->value_exact<std::int64_t>();
  if (value >= least && value <= most) return value;
  refuse(key, fmt::format("{} must be a whole number from {} to {}", key, least, most));
  return std::nullopt;
}

Decimal Section::decimal(std::string_view key, double least, double most) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  const Decimal value = node->is_number() ? node->value<double>() : std::nullopt;
  if (value && *value >= least && *value <= most) return value;
  refuse(key, fmt::format("{} must be a number from {:g} to {:g}", key, least, most));
  return std::nullopt;
}

bool Section::is_one_of(std::string_view key, std::string_view word, std::span<const std::string_view> words) {
  if (holds(words, word)) return true;
  refuse(key, fmt::format(R"({} must be one of "{}")", key,
                          join(std::vector<std::string>(words.begin(), words.end()), R"(", ")")));
  return false;
}

Flag Section::flag(std::string_view key) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) refuse(key, fmt::format("{} must be true or false", key));
  return node->value_exact<bool>();
}

Text Section::text(std::string_view key) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) refuse(key, fmt::format("{} must be text, in quotes", key));
  return node->value_exact<std::string>();
}

std::vector<std::string> Section::texts(std::string_view key) {
  const toml::node* node = find(key);
  if (node == nullptr) return {};
  if (const Text one = node->value_exact<std::string>()) return {*one};
  std::vector<std::string> all;
  if (const toml::array* list = node->as_array();
      list != nullptr && (list->empty() || list->is_homogeneous(toml::node_type::string))) {
    for (const toml::node& item : *list) all.push_back(item.value_or(std::string()));
  } else {
    refuse(key, fmt::format("{} must be text, or a list of texts", key));
  }
  return all;
}

std::optional<Seconds> Section::duration(std::string_view key, Seconds least, Seconds most) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  const auto value =
      node->is_number() ? Seconds(node->value_or(-1.0)) : parse_duration(node->value_or(std::string_view()));
  if (value && value->count() >= least.count() && value->count() <= most.count()) return value;
  refuse(key, fmt::format(R"({} must be a time such as "30s" or "5m", from {} to {})", key, format_duration(least),
                          format_duration(most)));
  return std::nullopt;
}

Number Section::day(std::string_view key) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  Number start;
  if (const auto date = node->value_exact<toml::date>()) {
    start = start_of_day(date->year, date->month, date->day);
  } else if (const auto parts = split(node->value_or(std::string_view()), '-'); parts.size() == 3) {
    start = start_of_day(parse_integer(parts[0]).value_or(0), parse_integer(parts[1]).value_or(0),
                         parse_integer(parts[2]).value_or(0));
  }
  if (!start) refuse(key, fmt::format("{} must be a date such as 2027-01-31", key));
  return start;
}

void Section::table(std::string_view key, const std::function<void(Section&)>& read) {
  const toml::node* node = find(key);
  if (node == nullptr) return;
  if (!node->is_table()) return refuse(key, fmt::format("{0} must be a table: write [{0}]", key));
  Section(*node->as_table(), file_, error_).visit(read);
}

void Section::tables(std::string_view key, const std::function<void(Section&)>& read) {
  const toml::node* node = find(key);
  if (node == nullptr) return;
  if (!node->is_array_of_tables()) return refuse(key, fmt::format("{0} is a list of tables: write [[{0}]]", key));
  for (const toml::node& item : *node->as_array()) Section(*item.as_table(), file_, error_).visit(read);
}

}  // namespace gpuward
