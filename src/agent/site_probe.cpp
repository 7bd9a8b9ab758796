#include "agent/site_probe.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "base/host_program.h"
#include "base/text.h"

namespace gpuward {
namespace {

using Kind = SiteCheck::Kind;

// /proc/mounts writes a space as \040.
std::string as_in_mount_table(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return replace_all(replace_all(replace_all(path, "\\", "\\134"), " ", "\\040"), "\t", "\\011");
}

SiteResult probe_mount(const std::string& path, const std::string& root) {
  constexpr std::size_t kLargestTable = 16 << 20;
  // The agent's own table is that of its sandbox or container.
  auto table = read_file(root + "/proc/1/mounts", kLargestTable);
  if (!table) table = read_file(root + "/proc/mounts", kLargestTable);
  if (!table) return {Verdict::unknown, "/proc/mounts: " + table.error().message};
  // A look at the path comes first, since it makes the automounter mount it.
  struct statvfs status {};
  const bool answers = ::statvfs((root + path).c_str(), &status) == 0;
  const std::string why = errno_text();
  const auto is_it = [wanted = as_in_mount_table(path)](std::string_view row) {
    return !take_word(row).empty() && take_word(row) == wanted;
  };
  if (std::ranges::none_of(split(*table, '\n'), is_it)) return {Verdict::drain, "it is not mounted"};
  return answers ? SiteResult{Verdict::healthy, "mounted"} : SiteResult{Verdict::drain, why};
}

SiteResult probe_link(const std::string& name, const std::string& root) {
  const std::string folder = fmt::format("{}/sys/class/net/{}", root, name);
  const Text state = read_attribute(folder + "/operstate");
  if (!state) return {Verdict::drain, "there is no such interface"};
  // Some drivers never say "up".
  const bool is_up = state == "up" || (state == "unknown" && read_attribute(folder + "/carrier") == "1");
  return {is_up ? Verdict::healthy : Verdict::drain, "its state is " + *state};
}

SiteResult probe_disk(const SiteCheck& check, const std::string& root) {
  struct statvfs status {};
  if (::statvfs((root + check.target).c_str(), &status) != 0) return {Verdict::unknown, errno_text()};
  const auto percent = [](auto part, auto whole) {
    return whole == 0 ? 100 : 100 * static_cast<double>(part) / static_cast<double>(whole);
  };
  const double space = percent(status.f_bavail, status.f_blocks);
  const double inodes = percent(status.f_favail, status.f_files);
  return {std::min(space, inodes) < check.least_free_percent ? Verdict::drain : Verdict::healthy,
          fmt::format("{:.1f}% of its space and {:.1f}% of its inodes are free", space, inodes)};
}

}  // namespace

Result<Child> start_site_probe(const SiteCheck& check, const std::string& root) {
  if (check.kind == Kind::command) return Child::spawn(check.command);
  if (check.kind == Kind::unit) return Child::spawn(on_host({"systemctl", "is-active", "--", check.target}));
  return Child::fork([&](const LineSink& send) {
    const SiteResult result = check.kind == Kind::mount  ? probe_mount(check.target, root)
                              : check.kind == Kind::link ? probe_link(check.target, root)
                                                         : probe_disk(check, root);
    send(result.text);
    ::_exit(static_cast<int>(result.verdict));
  });
}

SiteResult result_of(const SiteCheck& check, const Result<Job::End>& end) {
  constexpr std::size_t kLongestText = 400;
  if (!end) return {Verdict::unknown, end.error().message};
  const ChildEnd& how = end->how;
  if (how.how == ChildEnd::How::timed_out) {
    // A mount that hangs is the fault that its check is for. For the rest, a broken check is not a broken node.
    return {check.kind == Kind::mount ? Verdict::drain : Verdict::unknown,
            "it gave no answer in " + format_duration(check.timeout)};
  }
  const std::string text(
      trim(std::string_view(end->first_line).substr(0, std::min(end->first_line.find('|'), kLongestText))));
  if (check.kind == Kind::unit) {
    // With no systemd to ask, systemctl fails and prints no state.
    if (text.empty() || text == "activating")
      return {Verdict::unknown, text.empty() ? "systemctl " + how.describe() : "it is activating"};
    return {how.succeeded() ? Verdict::healthy : Verdict::drain, "it is " + text};
  }
  if (how.how != ChildEnd::How::exited || how.code > static_cast<int>(Verdict::unknown))
    return {Verdict::unknown, "it " + how.describe()};
  return {static_cast<Verdict>(how.code), text.empty() ? "it " + how.describe() : text};
}

}  // namespace gpuward
