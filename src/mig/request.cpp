#include "mig/request.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward::mig {
namespace {

std::string spell_name(const ProfileName& name) {
  if (name.gb == 0) return fmt::format("{}g", name.slices);
  return name.slices == 0 ? fmt::format("{}gb", name.gb) : name.text();
}

std::optional<ProfileName> parse_name(std::string_view text) {
  take(text, "nvidia.com/");
  take(text, "mig-");
  if (auto name = parse_profile(text)) return name;
  const auto amount = static_cast<int>(std::clamp<std::int64_t>(take_unsigned(text).value_or(0), 0, 100'000));
  if (amount > 0 && text == "gb") return ProfileName{.gb = amount};
  if (amount > 0 && amount <= kMostSlices && text == "g") return ProfileName{.slices = amount, .compute = amount};
  return std::nullopt;
}

// Takes "2x" from the front, or ":2", "=2" or "x2" from the end.
Number take_count(std::string_view& text) {
  if (std::string_view rest = text; const Number count = take_unsigned(rest)) {
    if (take(rest, "x") || take(rest, "*")) {
      text = rest;
      return count;
    }
  }
  const std::size_t mark = text.find_last_of(":=*x");
  if (mark == std::string_view::npos || (text[mark] == 'x' && !parse_integer(text.substr(mark + 1)))) return 1;
  const Number count = parse_integer(text.substr(mark + 1));
  text = text.substr(0, mark);
  return count;
}

Result<void> add_word(std::string_view word, Devices& devices) {
  std::string_view text = word;
  const Number count = take_count(text);
  const auto name = parse_name(text);
  if (!name) return fail("'{}' is no MIG profile; write one such as 3g.40gb, or 1g.10gb:2 for two", word);
  if (!count || *count < 1 || *count > kMostOfAProfile - devices[*name])
    return fail("'{}' needs a count from 1 to {}", word, kMostOfAProfile);
  devices[*name] += static_cast<int>(*count);
  if (devices.size() > kMostProfilesWanted) return fail("that is more than {} profiles", kMostProfilesWanted);
  return {};
}

}  // namespace

std::string spell(const Devices& devices) {
  std::vector<std::string> words;
  for (const auto& [name, count] : devices)
    words.push_back(count == 1 ? spell_name(name) : fmt::format("{}:{}", spell_name(name), count));
  return words.empty() ? "empty" : join(words, " ");
}

int count_of(const Devices& devices) {
  int all = 0;
  for (const auto& [name, count] : devices) all += count;
  return all;
}

Result<Goal> parse_goal(std::span<const std::string> words) {
  const std::string text = to_lower(replace_all(join(words, " "), ",", " "));
  const std::vector<std::string_view> items = split_words(text);
  if (items.empty()) return fail("name the slices, such as 3g.40gb 1g.10gb:2; or off");
  Goal goal;
  for (const std::string_view item : items) {
    if (item == "off" || item == "empty") {
      if (items.size() > 1) return fail("'{}' stands alone", item);
      goal.is_enabled = item == "empty";
    } else if (const auto added = add_word(item, goal.devices); !added) {
      return fail(added.error());
    }
  }
  return goal;
}

Devices resolve(const Devices& devices, const Geometry& geometry) {
  Devices resolved;
  for (const auto& entry : devices) {
    const ProfileName& wanted = entry.first;
    const auto suffices = [&](const Profile& profile) {
      const auto name = parse_profile(profile.name);
      return name && profile.is_plain() && (wanted.gb == 0 ? name->slices == wanted.slices : name->gb >= wanted.gb);
    };
    const bool is_short = wanted.gb == 0 || wanted.slices == 0;
    const auto found = is_short ? std::ranges::find_if(geometry.profiles, suffices) : geometry.profiles.end();
    resolved[found == geometry.profiles.end() ? wanted : parse_profile(found->name).value_or(wanted)] += entry.second;
  }
  return resolved;
}

}  // namespace gpuward::mig
