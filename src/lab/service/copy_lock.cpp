#include "lab/service/copy_lock.h"

#include <fcntl.h>

#include <csignal>
#include <thread>

#include "base/hash.h"

namespace gpuward::lab {
namespace {

using Lock = struct flock;

Fd open_locks(const Call& call) {
  return Fd(::open((call.settings.state_dir + "/lab-copies.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

// A byte of one file for each container. This kind of lock can tell who has it.
Lock lock_of(const Claim& claim) {
  Lock lock{};
  lock.l_type = F_WRLCK;
  lock.l_start = static_cast<off_t>(stable_hash(claim.token) >> 2);
  lock.l_len = 1;
  return lock;
}

}  // namespace

Result<Fd> await_copies(const Call& call, const Claim& claim) {
  Fd file = open_locks(call);
  const Lock lock = lock_of(claim);
  for (Deadline tell_at = deadline_in(Seconds(1)); file && ::fcntl(file.get(), F_SETLK, &lock) != 0;) {
    std::this_thread::sleep_for(Seconds(0.01));
    if (time_left(tell_at) > Seconds(0)) continue;
    tell_at = deadline_in(Seconds(1));
    const auto told = call.channel->send(Channel::Kind::progress, "Waiting for a copy to or from " + claim.name);
    if (!told) return fail("it was broken off while it waited for a copy");
  }
  return file;
}

bool end_copy(const Call& call, const Claim& claim) {
  const Fd file = open_locks(call);
  // Other commands have the lock too, for a moment.
  std::array locks{lock_of(claim), lock_of(claim)};
  for (Lock& lock : locks) {
    if (&lock != locks.data()) std::this_thread::sleep_for(Seconds(1));
    if (::fcntl(file.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || lock.l_pid <= 0) return false;
  }
  return locks[0].l_pid == locks[1].l_pid && (call.request.dry_run || ::kill(locks[0].l_pid, SIGKILL) == 0);
}

}  // namespace gpuward::lab
