#include "agent/life_cycle/program.h"

#include <poll.h>

#include "base/child.h"
#include "base/text.h"

namespace gpuward {

Result<void> run_program(const std::vector<std::string>& arguments, Seconds timeout,
                         const std::function<bool()>& is_called_off) {
  constexpr std::size_t kLongestQuote = 300;
  auto child = Child::spawn(arguments, {}, {.with_errors = true});
  if (!child) return fail(child.error());
  std::string said;
  const LineSink keep = [&](std::string_view line) {
    if (!trim(line).empty()) said.append(" ").append(trim(line));
    if (said.size() > kLongestQuote) said.erase(0, said.size() - kLongestQuote);
  };
  const Deadline deadline = deadline_in(timeout);
  std::optional<ChildEnd> end;
  for (bool is_open = true; !end;) {
    if (is_called_off && is_called_off())
      return fail("{} was ended, since the node is back in service", arguments.front());
    pollfd readable{.fd = is_open ? child->output() : -1, .events = POLLIN};
    if (::poll(&readable, 1, is_open ? 100 : 5) > 0) is_open = child->read_lines(keep);
    end = child->try_reap();
    if (!end && time_left(deadline) == Seconds(0)) end = ChildEnd{ChildEnd::How::timed_out};
  }
  child->read_remaining(keep);
  if (end->succeeded()) return {};
  return fail("{} {}{}{}", arguments.front(), end->describe(), said.empty() ? "" : ": ", trim(said));
}

}  // namespace gpuward
