#include "tenancy/allowances.h"

#include <filesystem>

#include "base/lists.h"
#include "base/text.h"
#include "formats/mount_table.h"
#include "lab/service/folders.h"
#include "lab/service/handlers.h"
#include "tenancy/images.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

constexpr std::size_t kMostAllowances = 1000;

Ruling<FolderRule> folder_to_allow(Call& call, FolderRule rule) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(rule.path, error);
  if (error) return fail("{}: {}", rule.path, error.message());
  // Docker may be down, or move its data later, so this is checked at each use too.
  if (const auto harmless =
          check_folder_is_harmless(real, guarded_folders(call, docker::data_folder(call.engine).value_or("")));
      !harmless)
    return fail(harmless.error());
  if (real != rule.path) call.warn(fmt::format("{} leads to {}, which is what is allowed", rule.path, real));
  rule.path = real;
  const std::vector<MountEntry> mounts = parse_mount_table(read_file("/proc/self/mountinfo", 64 << 20).value_or(""));
  if (const MountEntry* mount = mount_holding(real, mounts);
      mount != nullptr && mount->allows_setuid && !rule.read_only)
    call.warn(
        fmt::format("root in a container can leave a setuid program in {}, which is root on the host for whoever runs "
                    "it; gpuward lab audit prints the fix",
                    real));
  return rule;
}

Ruling<Allowance> read_allowance(Call& call) {
  const Request& request = call.request;
  Allowance allowance{.images = request.images};
  for (const std::string& text : request.folders) {
    auto rule = parse_folder_rule(text);
    if (rule && request.verb == Verb::allow) rule = folder_to_allow(call, *rule);
    if (!rule) return fail(rule.error());
    allowance.folders.push_back(*rule);
  }
  for (const std::string& list : request.ports) {
    for (const std::string_view text : split(list, ',')) {
      const auto range = parse_port_range(text);
      if (!range) return fail(range.error());
      allowance.ports.push_back(*range);
    }
  }
  for (const std::string& pattern : request.images) {
    if (const auto checked = check_image_pattern(pattern); !checked) return fail(checked.error());
  }
  return allowance;
}

}  // namespace

Ruling<void> change_allowance(Call& call) {
  const Request& request = call.request;
  std::vector<std::string> named = request.folders;
  append(named, request.ports);
  append(named, request.images);
  if (named.empty()) return refuse(Rule::usage, "give --folder, --ports or --image");
  const auto allowance = read_allowance(call);
  if (!allowance) return fail(allowance.error());
  const auto edit = [&](Group& group) -> Ruling<void> {
    if (request.verb == Verb::disallow)
      return disallow(group, *allowance).map([&] { call.answer.warnings = still_allowed(group, *allowance); });
    Allowance& own = group.allowance;
    allow(own, *allowance);
    append(call.answer.warnings, surprises_in(*allowance, group, call.lab));
    if (own.folders.size() + own.ports.size() + own.images.size() > kMostAllowances)
      return refuse(Rule::limit, "a group can have {} folders, ranges of ports and images", kMostAllowances);
    return {};
  };
  return call.change_group(Role::administrator, edit).map([&] {
    const std::string what = fmt::format("{} to use {}", call.group_name, join(named, ", "));
    if (request.verb == Verb::allow) return call.say("allow", "Allowed", what);
    call.say("no longer allow", "No longer allowing", what);
    if (call.answer.warnings.empty() && (!request.folders.empty() || !request.ports.empty()))
      call.warn("containers that run keep what they have, and are refused at their next start");
  });
}

}  // namespace gpuward::lab
