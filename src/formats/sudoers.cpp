#include "formats/sudoers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/lists.h"
#include "base/text.h"
#include "formats/sudoers_lines.h"

namespace gpuward {
namespace {

using List = std::vector<std::string>;

constexpr std::size_t kMostProblems = 20;

bool is_alias_name(std::string_view word) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  return !word.empty() && is_capital(word.front()) &&
         std::ranges::all_of(word, [&](char c) { return is_capital(c) || is_digit(c) || c == '_'; });
}

// The first of `marks` that is not escaped or within quotes or brackets; else the end.
std::size_t find_mark(std::string_view text, std::string_view marks) {
  char closer = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') {
      ++at;
    } else if (closer != 0) {
      closer = c == closer ? '\0' : closer;
    } else if (marks.find(c) != std::string_view::npos) {
      return at;
    } else if (c == '"' || c == '(') {
      closer = c == '"' ? c : ')';
    }
  }
  return text.size();
}

// Takes the mark too, and gives it; 0 at the end.
std::pair<std::string_view, char> take_item(std::string_view& text, std::string_view marks) {
  const std::size_t at = find_mark(text, marks);
  const std::pair item(trim(text.substr(0, at)), at < text.size() ? text[at] : '\0');
  text.remove_prefix(std::min(at + 1, text.size()));
  return item;
}

std::string unquoted(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      plain += text[++at];
    } else if (text[at] != '"') {
      plain += text[at];
    }
  }
  return plain;
}

// "a, b" ends at a space that has no comma beside it.
List take_names(std::string_view& text) {
  List names;
  do {
    take_spaces(text);
    const std::size_t end = find_mark(text, ", \t=");
    if (end > 0) names.push_back(unquoted(text.substr(0, end)));
    text.remove_prefix(end);
    take_spaces(text);
  } while (take(text, ","));
  return names;
}

// "#1000" is a user, where a user can stand.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; (at += find_mark(line.substr(at), "#")) < line.size(); ++at) {
    std::string_view rest = line.substr(at + 1);
    const std::string_view before = trim(line.substr(0, at));
    const bool is_number = take_unsigned(rest) && (rest.empty() || is_space(rest.front()) || rest.front() == ',');
    if (!is_number || (before.empty() ? !contains(rest, "=") : !contains(",=!%:", before.substr(before.size() - 1))))
      return line.substr(0, at);
  }
  return line;
}

std::size_t size_of(const List& list) {
  std::size_t bytes = 0;
  for (const std::string& each : list) bytes += sizeof(std::string) + each.size();
  return bytes;
}

// Tags such as NOPASSWD:, options such as CWD=/, and digests.
void skip_prefixes(std::string_view& text, bool& needs_password) {
  constexpr auto kTags = std::to_array<std::string_view>(
      {"EXEC", "FOLLOW", "LOG_INPUT", "LOG_OUTPUT", "MAIL", "INTERCEPT", "PASSWD", "SETENV"});
  while (true) {
    take_spaces(text);
    std::string_view rest = text;
    auto [word, mark] = take_item(rest, ":=,");
    if (mark == ':' && word.ends_with("PASSWD")) needs_password = word == "PASSWD";
    if (mark == ':' && word.starts_with("sha")) {
      take_item(rest, " \t,");
    } else if (mark == '=' && is_alias_name(word)) {
      take_word(rest);
    } else if (take(word, "NO"); mark != ':' || !holds(kTags, word)) {
      return;
    }
    text = rest;
  }
}

// With only a group, the user stays who they are.
List run_as_in(std::string_view text) {
  std::string_view users = text.substr(0, text.find(':'));
  std::string_view groups = after(text, ":").value_or("");
  List names = take_names(users);
  for (const std::string& group : take_names(groups)) names.push_back(':' + group);
  return names;
}

bool read_include(std::string_view line, const SudoersReader::Include& include) {
  const std::string_view word = take_word(line);
  if (word.size() < 2 || !contains("#@", word.substr(0, 1)) ||
      (word.substr(1) != "include" && word.substr(1) != "includedir"))
    return false;
  include(unquoted(trim(line)), word.ends_with("dir"));
  return true;
}

}  // namespace

bool SudoersReader::read_aliases(std::string_view kind, std::string_view text) {
  for (char mark = ':'; mark == ':';) {
    const std::string_view name = take_item(text, "=").first;
    if (!is_alias_name(name)) return false;
    List& members = aliases_[{kind.front(), std::string(name)}];
    do {
      if (bool unused = false; kind.front() == 'C') skip_prefixes(text, unused);
      const auto [item, end] = take_item(text, ",:");
      if (item.empty()) return false;
      members.push_back(kind.front() == 'C' ? std::string(item) : unquoted(item));
      mark = end;
    } while (mark == ',');
  }
  return true;
}

bool SudoersReader::read_grants(std::string_view text, const std::string& file, const Evidence& line) {
  const List users = take_names(text);
  for (char mark = ':'; mark == ':';) {
    if (users.empty() || take_names(text).empty() || !take(text, "=")) return false;
    List run_as{"root"};
    bool needs_password = true;
    do {
      take_spaces(text);
      if (text.starts_with('(') && contains(text, ")")) {
        run_as = run_as_in(text.substr(1, text.find(')') - 1));
        text.remove_prefix(text.find(')') + 1);
      }
      skip_prefixes(text, needs_password);
      auto [command, end] = take_item(text, ",:");
      // A command is a path, a pattern or an alias; this keeps "export A=b" from passing for a rule.
      if (command.empty() || (command.front() >= 'a' && !command.starts_with("sudoedit") && command != "list"))
        return false;
      // People forget to escape the colon in "docker cp * name:*". What follows a real one has a "=".
      std::string whole(command);
      if (end == ':' && !contains(text, "=")) {
        std::tie(command, end) = take_item(text, ",");
        whole.append(":").append(command);
      }
      if (!afford(sizeof(Grant) + size_of(users) + size_of(run_as) + file.size() + line.text.size(), line)) return true;
      grants_.push_back({users, run_as, std::move(whole), file, line, needs_password});
      mark = end;
    } while (mark == ',');
  }
  return true;
}

void SudoersReader::note_problem(const Evidence& line, std::string why) {
  if (problems.size() < kMostProblems) add_once(problems, Unchecked{line.source, std::move(why)});
}

bool SudoersReader::afford(std::size_t bytes, const Evidence& line) {
  constexpr std::size_t kMostMib = 64;
  const bool was_within = spent_ <= kMostMib << 20;
  spent_ += bytes;
  if (spent_ <= kMostMib << 20) return true;
  if (was_within)
    problems.push_back({line.source, fmt::format("spelled out, the rules come to more than {} MiB", kMostMib)});
  return false;
}

void SudoersReader::read(std::string_view text, const std::string& file, const Include& include) {
  constexpr auto kAliases =
      std::to_array<std::string_view>({"User_Alias", "Runas_Alias", "Host_Alias", "Cmnd_Alias", "Cmd_Alias"});
  for (SudoersLines lines(file); !text.empty();) {
    const std::string first = lines.bare(take_line(text));
    const auto number = static_cast<std::size_t>(lines.number);
    if (read_include(first, include)) {
      has_read_anything_ = true;
      continue;
    }
    std::string line(trim(without_comment(first)));
    while (line.ends_with('\\') && !text.empty()) {
      line.back() = ' ';
      line += trim(without_comment(lines.bare(take_line(text))));
    }
    std::string_view rest = line;
    const std::string_view word = take_word(rest);
    if (word.empty()) continue;
    if (word == "Defaults" && (take_word(rest) == "targetpw" || line.ends_with(" rootpw")))
      asks_for_roots_password_ = true;
    const Evidence quoted = quote_line(lines.file, number, line);
    if (word.starts_with("Defaults") ||
        (holds(kAliases, word) ? read_aliases(word, rest) : read_grants(line, lines.file, quoted))) {
      has_read_anything_ = true;
    } else {
      note_problem(quoted, "this is no line of a sudoers file, or of sudo -l");
    }
  }
}

// Each alias once, so that a circle of them ends.
List SudoersReader::spelled_out(char kind, const List& names, const Evidence& line) {
  constexpr std::size_t kLongestQuote = 60;
  List plain;
  std::set<std::string_view> seen;
  std::vector<std::string_view> waiting(names.rbegin(), names.rend());
  while (!waiting.empty() && afford(sizeof(std::string) + waiting.back().size(), line)) {
    std::string_view name = waiting.back();
    waiting.pop_back();
    while (take(name, "!!")) {
    }
    if (name.starts_with('!') || !seen.insert(name).second) continue;
    if (const auto alias = aliases_.find({kind, std::string(name)}); alias != aliases_.end()) {
      waiting.insert(waiting.end(), alias->second.rbegin(), alias->second.rend());
      continue;
    }
    if (name != "ALL" && is_alias_name(name))
      note_problem(line,
                   fmt::format("the alias {} is defined in no file that was read", name.substr(0, kLongestQuote)));
    plain.emplace_back(name);
  }
  return plain;
}

std::vector<lab::SudoRule> SudoersReader::rules() {
  std::vector<lab::SudoRule> rules;
  spent_ = 0;
  for (const Grant& grant : grants_) {
    const List users = spelled_out('U', grant.users, grant.line);
    const List run_as = spelled_out('R', grant.run_as, grant.line);
    for (const std::string& command : spelled_out('C', {grant.command}, grant.line)) {
      lab::SudoRule rule{
          users, run_as, {}, {}, grant.file, grant.line, asks_for_roots_password_ && grant.needs_password};
      std::string_view rest = command;
      rule.program = unquoted(take_item(rest, " \t").first);
      for (const std::string_view word : split_words(rest)) rule.arguments.push_back(unquoted(word));
      const std::size_t lists = size_of(users) + size_of(run_as) + size_of(rule.arguments);
      if (!afford(sizeof rule + lists + grant.file.size() + grant.line.text.size(), grant.line)) return rules;
      rules.push_back(std::move(rule));
    }
  }
  return rules;
}

}  // namespace gpuward
