#include "agent/life_cycle/program.h"

#include "base/child.h"
#include "base/text.h"

namespace gpuward {

Result<void> run_program(const std::vector<std::string>& arguments, Seconds timeout) {
  constexpr std::size_t kLongestQuote = 300;
  auto child = Child::spawn(arguments, {}, {.with_errors = true});
  if (!child) return fail(child.error());
  std::string said;
  const ChildEnd end = child->collect(deadline_in(timeout), [&](std::string_view line) {
    if (!trim(line).empty()) said.append(" ").append(trim(line));
    if (said.size() > kLongestQuote) said.erase(0, said.size() - kLongestQuote);
  });
  if (end.succeeded()) return {};
  return fail("{} {}{}{}", arguments.front(), end.describe(), said.empty() ? "" : ": ", trim(said));
}

}  // namespace gpuward
