#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "tenancy/audit.h"

namespace gpuward::lab {
namespace {

struct Harm {
  Severity severity = Severity::critical;
  std::string_view text;  // follows "alice can"
};

constexpr Harm kAnyCommand{Severity::critical, "run any command as root"};
constexpr Harm kAnyContainer{Severity::critical,
                             "mount the host's files into a container of their own, and so be root"};
constexpr Harm kAnyFile{Severity::critical, "read or overwrite any file on the host as root"};
constexpr Harm kEntersAny{Severity::critical, "enter any group's container, with its GPUs and folders"};
constexpr Harm kDisturbsAny{Severity::warning, "stop, restart or remove any group's containers"};
constexpr Harm kReadsAny{Severity::warning, "read any group's logs, or the passwords in its containers' settings"};

// clang-format off
constexpr auto kDockerVerbs = std::to_array<std::pair<std::string_view, Harm>>({
    {"run", kAnyContainer}, {"create", kAnyContainer}, {"compose", kAnyContainer}, {"plugin", kAnyContainer},
    {"service", kAnyContainer}, {"stack", kAnyContainer},
    {"cp", kAnyFile}, {"build", kAnyFile}, {"buildx", kAnyFile}, {"save", kAnyFile}, {"export", kAnyFile},
    {"import", kAnyFile}, {"volume", kAnyFile}, {"image", kAnyFile},
    {"attach", kEntersAny}, {"exec", kEntersAny}, {"start", kEntersAny}, {"commit", kEntersAny},
    {"restart", kDisturbsAny}, {"stop", kDisturbsAny}, {"kill", kDisturbsAny}, {"rm", kDisturbsAny},
    {"pause", kDisturbsAny}, {"update", kDisturbsAny}, {"rename", kDisturbsAny},
    {"logs", kReadsAny}, {"inspect", kReadsAny}});

constexpr auto kDockers = std::to_array<std::string_view>({"docker", "nvidia-docker", "podman", "nerdctl"});

// Each gives a root shell, or writes any file, if its caller chooses the arguments.
constexpr auto kRootPrograms = std::to_array<std::string_view>({
    "sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish", "busybox", "su", "sudo", "env", "chroot", "nsenter",
    "python", "python2", "python3", "perl", "ruby", "node", "pip", "pip3", "conda", "make", "gdb", "git", "awk", "sed",
    "find", "xargs", "screen", "tmux", "systemd-run", "systemctl", "crontab", "sudoedit", "visudo",
    "cp", "mv", "ln", "dd", "tee", "tar", "rsync", "scp", "install", "curl", "wget", "chmod", "chown", "setfacl",
    "mount", "passwd", "useradd", "usermod", "adduser", "gpasswd", "apt", "apt-get", "dpkg", "yum", "dnf", "rpm", "snap",
    "modprobe", "insmod", "docker-compose", "dockerd", "ctr", "runc", "gpuward"});

// And these with any arguments: they can start a shell from within.
constexpr auto kInteractivePrograms = std::to_array<std::string_view>({"vi", "vim", "view", "nano", "emacs", "ed", "less", "more", "man"});
// clang-format on

// Of a list of arguments, a pattern matches across the spaces.
bool is_pattern(std::string_view word) {
  return word.find_first_of("*?[") != std::string_view::npos || word.starts_with('^');
}

bool is_like(const std::string& pattern, std::string_view name) {
  if (pattern.starts_with('^')) return contains(pattern, name) || contains(pattern, ".*");
  return ::fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
}

bool names_any_of(const std::string& program, std::span<const std::string_view> names) {
  std::string name = program.substr(program.starts_with('^') ? 0 : program.rfind('/') + 1);
  if (name.starts_with("python") || name.starts_with("vim.")) name.erase(std::min(name.find('.'), name.size()));
  // Every program of a folder, if it is one of the system's.
  if (name.empty() || is_pattern(name)) {
    const std::string_view folder = std::string_view(program).substr(0, program.rfind('/') + 1);
    const bool is_systems = folder == "/bin/" || folder == "/usr/bin/" || folder == "/sbin/" ||
                            folder == "/usr/sbin/" || is_pattern(folder);
    return is_systems &&
           std::ranges::any_of(names, [&](std::string_view each) { return name.empty() || is_like(name, each); });
  }
  return holds(names, name);
}

std::optional<Harm> harm_of_verb(std::string_view verb, const Harm& harm, std::span<const std::string> rest) {
  const auto pattern = std::ranges::find_if(rest, is_pattern);
  if (pattern == rest.end()) return std::nullopt;
  const bool is_named_first =
      std::any_of(rest.begin(), pattern, [](const std::string& word) { return !word.starts_with('-'); });
  const bool is_named = is_named_first || !is_pattern(pattern->substr(0, 1));
  // These take one container, and whatever follows its name is run inside it, or refused.
  if (is_named && (verb == "exec" || verb == "attach" || verb == "logs")) return std::nullopt;
  // With more than one container, start cannot attach.
  return is_named && verb == "start" ? Harm{Severity::warning, "start any group's containers"} : harm;
}

std::optional<Harm> harm_of_docker(std::span<const std::string> words) {
  while (!words.empty() &&
         (words.front() == "container" || (words.front().starts_with('-') && !is_pattern(words.front()))))
    words = words.subspan(1);
  if (words.empty()) return std::nullopt;
  const std::string& first = words.front();
  for (const auto& [verb, harm] : kDockerVerbs) {
    if (is_pattern(first) && (is_like(first, verb) || first.starts_with('-') || first.starts_with("container")))
      return harm;
    if (first == verb) return harm_of_verb(verb, harm, words.subspan(1));
  }
  return std::nullopt;
}

std::optional<Harm> harm_of(const SudoRule& rule) {
  if (rule.program == "ALL") return kAnyCommand;
  const bool is_open = rule.arguments.empty() || std::ranges::any_of(rule.arguments, is_pattern);
  if (names_any_of(rule.program, kDockers))
    return rule.arguments.empty() ? kAnyContainer : harm_of_docker(rule.arguments);
  if (names_any_of(rule.program, kInteractivePrograms) || (is_open && names_any_of(rule.program, kRootPrograms)))
    return Harm{Severity::critical, "get a root shell, or overwrite any file, through a program that sudo allows"};
  return std::nullopt;
}

bool runs_as_root(const SudoRule& rule) {
  constexpr auto kRoots = std::to_array<std::string_view>({"root", "ALL", "#0", ":docker", ":ALL"});
  return std::ranges::any_of(rule.run_as, [&](const std::string& who) { return holds(kRoots, who); });
}

}  // namespace

void audit_sudo_rules(const Premises& premises, LintLog& log) {
  constexpr auto kAdministrators =
      std::to_array<std::string_view>({"root", "#0", "%root", "%sudo", "%wheel", "%admin"});
  for (const SudoRule& rule : premises.sudo_rules) {
    std::vector<std::string> users = rule.users;
    std::erase_if(users, [&](const std::string& user) { return holds(kAdministrators, user); });
    const auto harm = users.empty() || !runs_as_root(rule) ? std::nullopt : harm_of(rule);
    if (!harm) continue;
    std::string fix =
        fmt::format("Unless they are administrators, remove the rule, and make them members of a group:\nvisudo -f {}",
                    shell_word(rule.file));
    if (!holds(users, "ALL")) {
      fix += "\ngpuward lab member add GROUP";
      for (const std::string& user : std::span(users).first(std::min<std::size_t>(users.size(), 50)))
        fix += ' ' + shell_word(user);
    }
    // One account with every right is most likely meant to have them.
    const bool is_meant =
        rule.program == "ALL" && users.size() == 1 && users.front() != "ALL" && !users.front().starts_with('%');
    log.add({is_meant ? Severity::warning : harm->severity,
             harm->severity == Severity::critical ? FindingId("lab-sudo-root") : FindingId("lab-sudo-wildcard"),
             users,
             fmt::format("By {}, sudo lets users {}", rule.file, harm->text),
             std::move(fix),
             {rule.line}});
  }
}

}  // namespace gpuward::lab
