#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/lists.h"
#include "base/phrases.h"
#include "tenancy/audit.h"
#include "tenancy/sudo_harm.h"

namespace gpuward::lab {
namespace {

// The rules of one file that do one harm.
struct Offence {
  std::vector<std::string> users;
  std::set<std::string> known_users;
  std::vector<Evidence> lines;
};

bool runs_as_root(const SudoRule& rule) {
  constexpr auto kRoots = std::to_array<std::string_view>({"root", "ALL", "#0", "%root", "%docker", ":docker", ":ALL"});
  return std::ranges::any_of(rule.run_as, [&](const std::string& who) { return holds(kRoots, who); });
}

bool is_one_account(const std::string& user) {
  return user != "ALL" && !user.starts_with('%') && !user.starts_with('+');
}

std::string fix_for(const std::string& file, const Offence& offence) {
  std::vector<std::string> numbers;
  for (const Evidence& line : offence.lines) numbers.push_back(line.source.substr(line.source.rfind(':') + 1));
  std::string members;
  for (const std::string& user : offence.users)
    members += user == "ALL" || user.starts_with('+') ? "" : ' ' + shell_word(user);
  return fmt::format(
      "Unless they are administrators, remove the rule on line{} {}, and make each a member of their group:\nvisudo -f "
      "{}\ngpuward lab member add GROUP{}",
      numbers.size() > 1 ? "s" : "", some_of(numbers, 100), shell_word(file), members.empty() ? " USER" : members);
}

}  // namespace

void audit_sudo_rules(const Premises& premises, LintLog& log) {
  constexpr auto kAdministrators =
      std::to_array<std::string_view>({"root", "#0", "%root", "%sudo", "%wheel", "%admin"});
  std::map<std::tuple<std::string, Severity, std::string_view, bool>, Offence> offences;
  std::set<std::string> unknown;
  for (const SudoRule& rule : premises.sudo_rules) {
    std::vector<std::string> users = rule.users;
    std::erase_if(users, [&](const std::string& user) { return holds(kAdministrators, user); });
    if (users.empty() || rule.needs_roots_password || !runs_as_root(rule)) continue;
    const auto harm = harm_of(rule);
    if (!harm) unknown.insert(rule.program.substr(0, 200));
    if (!harm || harm->severity == Severity::info) continue;
    // One account with every right is most likely meant to have them.
    const bool is_meant = rule.program == "ALL" && users.size() == 1 && is_one_account(users.front());
    Offence& offence = offences[{rule.file, harm->severity, harm->text, is_meant}];
    std::ranges::copy_if(users, std::back_inserter(offence.users),
                         [&](const std::string& user) { return offence.known_users.insert(user).second; });
    if (offence.lines.empty() || offence.lines.back() != rule.line) offence.lines.push_back(rule.line);
  }
  for (const auto& [key, offence] : offences) {
    const auto& [file, severity, text, is_meant] = key;
    log.add({is_meant ? Severity::warning : severity,
             severity == Severity::critical ? FindingId("lab-sudo-root") : FindingId("lab-sudo-wildcard"),
             offence.users, fmt::format("By {}, sudo lets users {}", file, text), fix_for(file, offence),
             offence.lines});
  }
  if (!unknown.empty()) log.skip("what these do as root", some_of({unknown.begin(), unknown.end()}, 20));
}

}  // namespace gpuward::lab
