#include <algorithm>

#include "base/text.h"
#include "slurm/conf/conf_file.h"

namespace gpuward::slurm_conf {

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return x == y || (is_letter(x) && (x ^ y) == 0x20); });
}

std::string spell_line(const std::vector<Setting>& settings) {
  std::string line;
  for (const auto& [key, value] : settings) {
    const char* quote = value.empty() || std::ranges::any_of(value, is_space) ? "\"" : "";
    const std::string escaped = replace_all(replace_all(value, "\\", "\\\\"), "#", "\\#");
    line += fmt::format("{}{}={}{}{}", line.empty() ? "" : " ", key, quote, escaped, quote);
  }
  return line;
}

bool ConfLine::opens_with(std::string_view key) const {
  return !settings.empty() && same_word(settings.front().key, key);
}

Text ConfLine::value(std::string_view key) const {
  const auto found = std::find_if(settings.rbegin(), settings.rend(), [&](auto& s) { return same_word(s.key, key); });
  return found == settings.rend() ? Text() : found->value;
}

std::string ConfLine::with(std::string_view key, std::string_view new_value) const {
  std::vector<Setting> changed;
  bool is_placed = new_value.empty();
  for (const Setting& setting : settings) {
    if (!same_word(setting.key, key)) {
      changed.push_back(setting);
    } else if (!std::exchange(is_placed, true)) {
      changed.push_back({setting.key, std::string(new_value)});
    }
  }
  if (!is_placed) changed.push_back({std::string(key), std::string(new_value)});
  return spell_line(changed);
}

const ConfLine* ConfFile::last(std::string_view key) const {
  const auto found = std::find_if(lines.rbegin(), lines.rend(), [&](auto& line) { return line.opens_with(key); });
  return found == lines.rend() ? nullptr : &*found;
}

Text ConfFile::value(std::string_view key) const {
  const ConfLine* line = last(key);
  return line != nullptr ? line->value(key) : std::nullopt;
}

std::vector<std::string> ConfFile::list(std::string_view key) const {
  const std::string whole = value(key).value_or("");
  std::vector<std::string> items;
  for (const std::string_view item : split(whole, ',')) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

std::string beside(const std::string& path, std::string_view name) {
  return path.substr(0, path.rfind('/') + 1).append(name);
}

}  // namespace gpuward::slurm_conf
