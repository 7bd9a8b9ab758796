#include "agent/uplink/mailbox.h"

#include <ctime>

namespace gpuward::uplink {

// NOLINTNEXTLINE(*-member-init): pages that are never written cost nothing
Mailbox::Mailbox() {
  ::sem_init(&bell_, 1, 0);
}

void Mailbox::post(std::string_view letter) {
  ++edits_;
  length_ = letter.copy(bytes_.data(), bytes_.size());
  ++edits_;
  if (int rings = 0; ::sem_getvalue(&bell_, &rings) == 0 && rings == 0) ::sem_post(&bell_);
}

std::optional<std::string> Mailbox::wait(Seconds patience) {
  constexpr std::int64_t kBillion = 1'000'000'000;
  const std::int64_t end = std::chrono::nanoseconds(deadline_in(patience).time_since_epoch()).count();
  const timespec deadline{end / kBillion, end % kBillion};
  if (::sem_clockwait(&bell_, CLOCK_MONOTONIC, &deadline) != 0) return std::nullopt;
  const std::uint64_t before = edits_;
  std::string letter(bytes_.data(), length_);
  std::atomic_thread_fence(std::memory_order_acquire);
  // The letter that tore this one rings again.
  return before % 2 == 0 && before == edits_ ? std::optional(std::move(letter)) : std::nullopt;
}

}  // namespace gpuward::uplink
