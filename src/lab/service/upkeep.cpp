#include "lab/service/upkeep.h"

#include "lab/service/audit_log.h"
#include "lab/service/running.h"

namespace gpuward::lab {
namespace {

const Caller& the_service() {
  static const Caller caller{0, "gpuward"};
  return caller;
}

// One that ends at once, or is refused, is tried once a minute.
void start_again(const ServiceSettings& settings, const Lab& lab, const Claim& claim) {
  constexpr std::int64_t kRestSeconds = 60;
  const std::int64_t now = unix_time_now();
  if (claim.restarted_at && now >= claim.restarted_at && now - *claim.restarted_at < kRestSeconds) return;
  Call call(settings, the_service(), {.verb = Verb::start, .names = {claim.full_name()}}, nullptr);
  call.lab = lab;
  call.note_target(claim);
  const auto started = inspect_claimed(call, claim).and_then([&](const Inspection& found) {
    return start_claimed(call, {claim, found});
  });
  const Text problem = started ? Text() : started.error().message;
  started ? call.say("start", "Started", claim.name + " again, as it is to keep running")
          : void(call.answer.denial = started.error());
  if (started || problem != claim.restart_problem) AuditLog(settings).add_outcome(call);
  static_cast<void>(call.change_claim(claim, [&](Claim& stored) {
    stored.restarted_at = now;
    stored.restart_problem = problem;
  }));
}

}  // namespace

void keep_up(const ServiceSettings& settings) {
  Call call(settings, the_service(), {}, nullptr);
  if (!call.read_lab()) return;
  const auto needs_care = [](const Claim& claim) { return !claim.id || claim.should_run; };
  // Asking would wake a daemon that an administrator has stopped.
  if (std::ranges::none_of(call.lab.claims, needs_care) || !docker::find_socket(settings.docker_socket, "")) return;
  for (const auto& [claim, listing] : take_roll(call).value_or(std::vector<Enrolled>{})) {
    if (claim.should_run && (listing.state == "exited" || listing.state == "created"))
      start_again(settings, call.lab, claim);
  }
}

}  // namespace gpuward::lab
