#include "formats/sudoers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

using List = std::vector<std::string>;

constexpr std::size_t kMostRules = 100'000;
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

// "#1000" is a user.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; (at += find_mark(line.substr(at), "#")) < line.size(); ++at) {
    if (at + 1 == line.size() || !is_digit(line[at + 1])) return line.substr(0, at);
  }
  return line;
}

// Tags such as NOPASSWD:, options such as CWD=/, and digests.
void skip_prefixes(std::string_view& text) {
  constexpr auto kTags = std::to_array<std::string_view>(
      {"EXEC", "FOLLOW", "LOG_INPUT", "LOG_OUTPUT", "MAIL", "INTERCEPT", "PASSWD", "SETENV"});
  while (true) {
    take_spaces(text);
    std::string_view rest = text;
    auto [word, mark] = take_item(rest, ":=,");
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

// "root@gpu01:~# cat /etc/sudoers", "$ sudo cat ...", "[sudo] password for kim:"
bool is_pasted_command(std::string_view line) {
  const std::string_view start = line.substr(0, line.find('='));
  const std::string_view first = line.substr(0, line.find(' '));
  return line.starts_with('[') || first == "$" ||
         (contains(first, "@") && (contains(start, "$") || contains(start, "#")));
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
      if (kind.front() == 'C') skip_prefixes(text);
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
    do {
      take_spaces(text);
      if (text.starts_with('(') && contains(text, ")")) {
        run_as = run_as_in(text.substr(1, text.find(')') - 1));
        text.remove_prefix(text.find(')') + 1);
      }
      skip_prefixes(text);
      auto [command, end] = take_item(text, ",:");
      if (command.empty()) return false;
      // People forget to escape the colon in "docker cp * name:*". What follows a real one has a "=".
      std::string whole(command);
      if (end == ':' && !contains(text, "=")) {
        std::tie(command, end) = take_item(text, ",");
        whole.append(":").append(command);
      }
      if (grants_.size() > kMostRules) return true;
      grants_.push_back({users, run_as, std::move(whole), file, line});
      mark = end;
    } while (mark == ',');
  }
  return true;
}

void SudoersReader::read(std::string_view text, const std::string& file, const Include& include) {
  constexpr auto kAliases =
      std::to_array<std::string_view>({"User_Alias", "Runas_Alias", "Host_Alias", "Cmnd_Alias", "Cmd_Alias"});
  for (std::size_t number = 1, next = 1; !text.empty(); number = next) {
    const std::string_view first = trim(take_line(text));
    ++next;
    if (read_include(first, include) || is_pasted_command(first)) continue;
    std::string line(trim(without_comment(first)));
    for (; line.ends_with('\\') && !text.empty(); ++next) {
      line.back() = ' ';
      line += trim(without_comment(take_line(text)));
    }
    std::string_view rest = line;
    const std::string_view word = take_word(rest);
    if (word.empty() || word.starts_with("Defaults")) continue;
    const Evidence quoted = quote_line(file, number, line);
    const bool is_understood = holds(kAliases, word) ? read_aliases(word, rest) : read_grants(line, file, quoted);
    if (!is_understood && problems.size() < kMostProblems)
      problems.push_back({quoted.source, "this is no line of a sudoers file"});
  }
}

// Each alias once, so that a circle of them ends.
List SudoersReader::spelled_out(char kind, const List& names) const {
  List plain;
  std::set<std::string_view> seen;
  std::vector<std::string_view> waiting(names.rbegin(), names.rend());
  while (!waiting.empty()) {
    std::string_view name = waiting.back();
    waiting.pop_back();
    while (take(name, "!!")) {
    }
    if (name.starts_with('!') || !seen.insert(name).second) continue;
    if (const auto alias = aliases_.find({kind, std::string(name)}); alias != aliases_.end()) {
      waiting.insert(waiting.end(), alias->second.rbegin(), alias->second.rend());
    } else {
      plain.emplace_back(name);
    }
  }
  return plain;
}

std::vector<lab::SudoRule> SudoersReader::rules() {
  std::vector<lab::SudoRule> rules;
  std::size_t size = 0;
  for (const Grant& grant : grants_) {
    const List users = spelled_out('U', grant.users);
    const List run_as = spelled_out('R', grant.run_as);
    for (const std::string& command : spelled_out('C', {grant.command})) {
      lab::SudoRule rule{.users = users, .run_as = run_as, .file = grant.file, .line = grant.line};
      std::string_view rest = command;
      rule.program = unquoted(take_item(rest, " \t").first);
      for (const std::string_view word : split_words(rest)) rule.arguments.push_back(unquoted(word));
      if (rule.program != "ALL" && is_alias_name(rule.program) && problems.size() < kMostProblems)
        problems.push_back(
            {grant.line.source, fmt::format("the alias {} is defined in no file that was read", rule.program)});
      rules.push_back(std::move(rule));
      if ((size += users.size() + run_as.size() + 1) <= 10 * kMostRules && rules.size() <= kMostRules) continue;
      problems.push_back({grant.line.source,
                          fmt::format("there are more than {} rules, or ten times as many users of them", kMostRules)});
      return rules;
    }
  }
  return rules;
}

}  // namespace gpuward
