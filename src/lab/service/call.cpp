#include "lab/service/call.h"

#include <fcntl.h>

#include <filesystem>

#include "base/lists.h"
#include "base/text.h"
#include "sources/accounts.h"

namespace gpuward::lab {
namespace {

constexpr Seconds kDockersTime{30};

std::vector<std::string> place_of(const Gpu& gpu, const std::string& root) {
  if (!gpu.pci) return {};
  const std::string device = fmt::format("{}/sys/bus/pci/devices/{}", root, gpu.pci->text());
  std::vector<std::string> place{read_attribute(device + "/numa_node").value_or("")};
  std::error_code ignored;
  for (const auto& part : std::filesystem::canonical(device, ignored).parent_path()) {
    if (contains(part.native(), ":")) place.push_back(part);
  }
  return place;
}

}  // namespace

std::string docker_socket_of(const ServiceSettings& settings) {
  return docker::find_socket(settings.docker_socket, "").value_or("/run/docker.sock");
}

Call::Call(const ServiceSettings& its_settings, Caller its_caller, Request its_request, Channel* its_channel)
    : settings(its_settings),
      caller(std::move(its_caller)),
      request(std::move(its_request)),
      channel(its_channel),
      store(settings.state_dir),
      engine(docker_socket_of(settings), kDockersTime, docker::kUsualApiVersion),
      group_name(request.group),
      member_checked_at_(steady_seconds()) {}

Ruling<void> Call::read_lab() {
  auto latest = store.read();
  if (!latest) return fail(latest.error());
  lab = std::move(*latest);
  return {};
}

Ruling<void> Call::change(const std::function<Ruling<void>(Lab&)>& edit) {
  Ruling<void> ruling;
  const auto stored = store.change([&](Lab& latest) {
    ruling = edit(latest);
    if (ruling && !request.dry_run) lab = latest;
    return ruling && !request.dry_run;
  });
  if (!stored) return fail(stored.error());
  return ruling;
}

Ruling<void> Call::change_group(Role needed, const std::function<Ruling<void>(Group&)>& edit) {
  return change([&](Lab& latest) -> Ruling<void> {
    const auto group = find_group(latest, caller, request.group, needed);
    if (!group) return fail(group.error());
    group_name = (*group)->name;
    return edit(*group_named(latest, group_name));
  });
}

Ruling<void> Call::change_claim(const Claim& claim, const std::function<void(Claim&)>& edit) {
  return change([&edit, token = claim.token, name = claim.name](Lab& latest) -> Ruling<void> {
    const auto found = std::ranges::find(latest.claims, token, &Claim::token);
    if (found == latest.claims.end()) return fail("{} has been removed", name);
    edit(*found);
    return {};
  });
}

Result<const Inventory*> Call::inventory() {
  if (!inventory_) {
    Inventory found{settings.judge_node()};
    for (const Gpu& gpu : found.report.gpus) found.places.push_back(place_of(gpu, settings.root));
    inventory_ = std::move(found);
  }
  if (std::ranges::none_of(inventory_->report.gpus, [](const Gpu& gpu) { return gpu.uuid.has_value(); }))
    return fail("the NVIDIA driver shows no GPU; gpuward check says why");
  return &*inventory_;
}

const std::vector<Gpu>& Call::gpus_known() const {
  static const std::vector<Gpu> none;
  return inventory_ ? inventory_->report.gpus : none;
}

Result<Fd> Call::hold_grants(const std::string& group, int lock_kind) const {
  const std::string path = fmt::format("{}/lab-grants-{}.lock", settings.state_dir, group);
  Fd file(::open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file) return fail("{}: {}", path, errno_text());
  if (!lock_file(file, lock_kind, deadline_in(Seconds(150))))
    return fail("a start or a revoke has been under way for minutes; is Docker stuck?");
  return file;
}

Ruling<void> Call::check_still_member(const std::string& group) {
  constexpr double kEverySeconds = 4;
  if (caller.is_administrator() || steady_seconds() - member_checked_at_ < kEverySeconds) return {};
  member_checked_at_ = steady_seconds();
  const auto latest = store.read();
  // Work is not cut off because the database or the name service is out of reach for a moment.
  if (!latest) return {};
  return find_group(*latest, caller_with_uid(caller.uid).value_or(caller), group, Role::member)
      .map([](const Group* /*found*/) {});
}

void Call::say(std::string_view would, std::string_view did, std::string_view what) {
  answer.done.push_back(request.dry_run ? fmt::format("Would {} {}.", would, what) : fmt::format("{} {}.", did, what));
}

void Call::note_target(const Claim& claim) {
  group_name = claim.group;
  if (claim.id) add_once(container_ids, *claim.id);
}

}  // namespace gpuward::lab
