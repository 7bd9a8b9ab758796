#include "slurm/conf/conf_file.h"

#include <algorithm>

#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"

namespace gpuward::slurm_conf {
namespace {

// Appends one line of the file, less its comment and escapes, and says whether the next continues it.
bool append_line(std::string_view line, std::string& joined) {
  while (true) {
    const auto* stop = std::ranges::find_if(line, [](char c) { return c == '#' || c == '\\'; });
    joined.append(line.begin(), stop);
    line.remove_prefix(stop - line.begin());
    if (!take(line, "\\")) return false;
    std::string_view following = line;
    take_spaces(following);
    if (following.empty() || (following.starts_with('#') && following.size() < line.size())) return true;
    joined += line.front();
    line.remove_prefix(1);
  }
}

// Key=Value or Key="a value". Space may stand on either side of the sign, so "A= B=1" gives A the value "B=1".
std::optional<Setting> take_setting(std::string_view& text) {
  const auto in_key = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; };
  const std::string_view key(text.begin(), std::ranges::find_if_not(text, in_key));
  std::string_view rest = text.substr(key.size());
  take_spaces(rest);
  if (!rest.empty() && contains("+-*/", rest.substr(0, 1))) rest.remove_prefix(1);
  if (key.empty() || !take(rest, "=")) return std::nullopt;
  take_spaces(rest);
  if (rest.empty()) return std::nullopt;

  const std::size_t close = rest.starts_with('"') ? rest.find('"', 1) : std::string_view::npos;
  const bool quoted = close != std::string_view::npos && (close + 1 == rest.size() || is_space(rest[close + 1]));
  const std::string_view value = quoted ? rest.substr(1, close - 1) : take_word(rest);
  text = quoted ? rest.substr(close + 1) : rest;
  take_spaces(text);
  return Setting{std::string(key), std::string(value)};
}

class ConfReader {
 public:
  ConfReader(ConfFile& conf, const std::string& root, const FileLoader& load, std::string_view only_node)
      : conf_(conf), root_(root), load_(load), only_node_(only_node) {}

  Result<void> read(const std::string& path, std::string bytes) {
    const auto plain = as_plain_text(std::move(bytes));
    if (!plain) return fail("{}: {}", path, plain.error().message);
    bytes_ += plain->text.size();
    if (bytes_ > kLargestConfMib << 20)
      return fail("{}: with what it includes, it is larger than {} MiB", conf_.path, kLargestConfMib);
    if (!plain->was.empty()) conf_.faults.push_back({FileFault::Kind::encoding, {path, 1}, std::string(plain->was)});

    open_.push_back(path);
    std::size_t number = 0;
    for (std::string_view rest = plain->text; !rest.empty();) {
      ConfLine line{.number = number + 1};
      do {
        ++number;
      } while (append_line(take_line(rest), line.text) && !rest.empty());
      if (trim(line.text).empty() || is_for_other_nodes(line.text)) continue;
      line.file = path;
      if (++lines_ > kMostConfLines) return fail("{}: it has more than {} lines", conf_.path, kMostConfLines);
      const bool includes =
          line.text.size() > 7 && same_word(line.text.substr(0, 7), "include") && is_space(line.text[7]);
      if (auto added = includes ? include(line) : add(std::move(line)); !added) return added;
    }
    open_.pop_back();
    return {};
  }

 private:
  [[nodiscard]] bool is_for_other_nodes(std::string_view line) const {
    constexpr std::string_view kKey = "NodeName=";
    if (only_node_.empty() || !same_word(line.substr(0, kKey.size()), kKey)) return false;
    line.remove_prefix(kKey.size());
    const std::string_view list = take_word(line);
    return !list.starts_with('"') && !same_word(list, "DEFAULT") && !host_list_holds(list, only_node_);
  }

  Result<void> add(ConfLine line) {
    std::string_view rest = trim(line.text);
    while (auto setting = take_setting(rest)) {
      if (line.settings.size() == kMostSettings)
        return fail("{}:{}: the line has more than {} settings", line.file, line.number, kMostSettings);
      line.settings.push_back(std::move(*setting));
    }
    line.rest = rest;
    if (line.opens_with("ClusterName")) cluster_ = to_lower(line.settings.front().value.substr(0, 255));
    conf_.lines.push_back(std::move(line));
    return {};
  }

  [[nodiscard]] std::vector<std::string> places_for(const std::string& name) const {
    if (!name.starts_with('/')) return {beside(conf_.path, name)};
    std::vector<std::string> places{root_ + name};
    for (std::size_t slash = 0; slash != std::string::npos; slash = name.find('/', slash + 1)) {
      std::string copy = beside(conf_.path, name.substr(slash + 1));
      if (!holds(open_, copy)) places.push_back(std::move(copy));
    }
    return places;
  }

  Result<void> include(const ConfLine& line) {
    constexpr std::size_t kLongestPath = 1024;
    const auto fault = [&](std::string what) {
      conf_.faults.push_back({FileFault::Kind::include, line, std::move(what)});
      return Result<void>();
    };
    if (++includes_ > kMostIncludes) return fail("{}: it has more than {} Include lines", conf_.path, kMostIncludes);
    const auto words = split_words(line.text);
    if (words.size() != 2 || words[1].size() > kLongestPath) return fault("Include takes one file name");
    if (contains(words[1], "*")) return fault("Include takes no wildcard");
    const std::string name = replace_all(words[1], "%c", cluster_);
    for (const std::string& path : places_for(name.substr(0, kLongestPath))) {
      if (holds(open_, path)) return fault(fmt::format("{} includes itself", name));
      auto bytes = load_(path);
      if (!bytes) return fail("{}:{}: {}", line.file, line.number, bytes.error().message);
      Text& found = *bytes;
      if (!found) continue;
      if (open_.size() > kDeepestInclude)
        return fail("{}:{}: Include is nested more than {} deep", line.file, line.number, kDeepestInclude);
      return read(path, std::move(*found));
    }
    return fault(fmt::format("The included file {} does not exist", name));
  }

  ConfFile& conf_;
  const std::string& root_;
  const FileLoader& load_;
  std::string_view only_node_;
  std::vector<std::string> open_;
  std::string cluster_ = "%c";
  std::size_t bytes_ = 0;
  std::size_t lines_ = 0;
  std::size_t includes_ = 0;
};

}  // namespace

Result<ConfFile> read_conf(const std::string& path, const std::string& root, const FileLoader& load,
                           std::string_view only_node) {
  auto bytes = load(path);
  if (!bytes) return fail(bytes.error());
  Text& found = *bytes;
  ConfFile conf{.path = path, .exists = found.has_value()};
  if (!found) return conf;
  if (const auto read = ConfReader(conf, root, load, only_node).read(path, std::move(*found)); !read)
    return fail(read.error());
  return conf;
}

}  // namespace gpuward::slurm_conf
