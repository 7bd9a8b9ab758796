#include "sources/node_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

// Words that say what a file holds, and not where it is from.
constexpr auto kContentWords = std::to_array<std::string_view>(
    {"nvidia", "smi",  "nvsmi", "dcgm",   "exporter", "metrics", "scrape", "query", "q",   "x",      "xml",     "csv",
     "table",  "loop", "round", "sample", "look",     "out",     "output", "gpus",  "bug", "report", "snapshot"});

bool has_letter(std::string_view text) {
  return std::ranges::any_of(text, is_letter);
}

bool is_content_word(std::string_view word) {
  return holds(kContentWords, to_lower(word.substr(0, word.find_last_not_of("0123456789") + 1)));
}

// A date, or seconds since 1970.
bool is_time(std::string_view word) {
  return word.size() >= 8 && std::ranges::all_of(word.substr(0, 8), is_digit);
}

std::string folder_of(const std::string& file) {
  const std::size_t slash = file.rfind('/');
  return slash == std::string::npos ? "" : file.substr(0, slash);
}

std::string base_name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

// "smi-gpu07.csv.gz" and "gpu07_scrape_3.prom" give "gpu07". Empty if the name says nothing of a node.
std::string node_in_name(const std::string& file) {
  const std::string base = base_name_of(file);
  std::string_view rest = base;
  std::string name;
  char separator = '-';
  while (!rest.empty()) {
    const std::string_view word = rest.substr(0, rest.find_first_of("-_. "));
    rest.remove_prefix(word.size());
    const bool is_part = !is_content_word(word) && !is_time(word);
    if (!is_part && has_letter(name)) break;
    if (is_part) name.append(name.empty() ? 0 : 1, separator).append(word);
    if (rest.empty()) break;
    separator = rest.front();
    rest.remove_prefix(1);
    // Dots go on only in an address.
    if (separator == '.' && (has_letter(name) || rest.empty() || !is_digit(rest.front()))) break;
  }
  return has_letter(name) || std::ranges::count(name, '.') == 3 ? name : "";
}

}  // namespace

std::string node_key_of(const std::string& file) {
  const std::string name = node_in_name(file);
  // A name with a number is a host's in any folder. One without may be the same in every node's folder.
  return std::ranges::any_of(name, is_digit) ? name : fmt::format("{}/{}", folder_of(file), name);
}

std::vector<std::string> name_nodes_by_path(const std::vector<std::string>& files) {
  std::vector<std::string> names(files.size());
  std::map<std::string, std::size_t> uses;
  const auto name_the_rest = [&](const auto& propose) {
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (names[i].empty()) ++uses[propose(files[i])];
    }
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (names[i].empty() && uses[propose(files[i])] == 1) names[i] = propose(files[i]);
    }
  };
  name_the_rest(node_in_name);
  name_the_rest([](const std::string& file) {
    const std::string folder = base_name_of(folder_of(file));
    return folder.starts_with('.') ? "" : folder;
  });
  name_the_rest([](const std::string& file) { return file; });
  std::map<std::string, std::size_t> ordinals;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (names[i].empty()) names[i] = fmt::format("{}#{}", files[i], ++ordinals[files[i]]);
  }
  return names;
}

}  // namespace gpuward
