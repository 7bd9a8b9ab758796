#include "hub/route.h"

#include "base/lists.h"
#include "base/text.h"
#include "base/url_escaping.h"

namespace gpuward::fleet {
namespace {

Decimal parse_number(std::string_view text) {
  constexpr double kLargest = 1e12;
  const Decimal number = take_decimal(text);
  return text.empty() && number >= 0 && number < kLargest ? number : std::nullopt;
}

Result<void> check_value(const Parameter& parameter, const std::string& value) {
  using Type = Parameter::Type;
  if (!parameter.choices.empty() && !holds(parameter.choices, value)) {
    const std::vector<std::string> choices(parameter.choices.begin(), parameter.choices.end());
    return fail("{} must be one of {}", parameter.name, join(choices, ", "));
  }
  if (const Number number = parse_integer(value);
      parameter.type == Type::integer && (number < 0 || number > parameter.most))
    return fail("{} must be a whole number from 0 to {}", parameter.name, parameter.most);
  if (parameter.type == Type::number && !parse_number(value))
    return fail("{} must be seconds since 1970", parameter.name);
  if (parameter.type == Type::flag && value != "true" && value != "false")
    return fail("{} must be true or false", parameter.name);
  if (value.size() > 2 * kLongestLabel) return fail("{} is longer than {} bytes", parameter.name, 2 * kLongestLabel);
  return {};
}

}  // namespace

Result<Query> Query::read(std::string_view text, std::span<const Parameter> parameters) {
  Query query;
  for (const std::string_view pair : split(text, '&')) {
    if (pair.empty()) continue;
    const std::string name = url_unescaped(pair.substr(0, pair.find('=')));
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) {
      std::vector<std::string> names;
      for (const Parameter& each : parameters) names.emplace_back(each.name);
      return fail("there is no parameter '{}'; this route takes {}", name, names.empty() ? "none" : join(names, ", "));
    }
    const std::string value = url_unescaped(replace_all(after(pair, "=").value_or(""), "+", " "));
    if (value.empty()) continue;
    if (const auto checked = check_value(*parameter, value); !checked) return fail(checked.error());
    query.values_[name] = value;
  }
  return query;
}

Text Query::text(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? Text() : found->second;
}

Number Query::integer(std::string_view name) const {
  return parse_integer(text(name).value_or(""));
}

Decimal Query::number(std::string_view name) const {
  return parse_number(text(name).value_or(""));
}

Flag Query::flag(std::string_view name) const {
  const Text word = text(name);
  return word ? Flag(word == "true") : std::nullopt;
}

const Routes& all_routes() {
  static const Routes routes = [] {
    Routes all = present_routes();
    append(all, past_routes());
    append(all, action_routes());
    return all;
  }();
  return routes;
}

}  // namespace gpuward::fleet
