#include "diag/commands.h"

#include <poll.h>

#include "base/lists.h"
#include "base/text.h"
#include "sources/saved_files.h"

namespace gpuward {
namespace {

struct Output {
  std::string text;
  std::string last_line;
  std::optional<ChildEnd> end;  // nothing if it was interrupted
};

Result<Child> start(const TestCommand& command, const std::vector<Target>& targets) {
  std::vector<std::string> indices;
  std::vector<std::string> uuids;
  for (const Target& target : targets) {
    if (target.refusal) return fail("{} is not to be tested", target.device.label());
    add_once(indices, std::to_string(target.device.index.value_or(0)));
    uuids.push_back(target.device.uuid());
  }
  if (targets.empty()) return fail("there is no GPU to test");
  std::vector<std::string> arguments = command.arguments;
  for (std::string& argument : arguments)
    argument =
        replace_all(replace_all(argument, "{gpus}", join(indices, ",")), "{count}", std::to_string(uuids.size()));
  return Child::spawn(arguments, {},
                      {.environment = {{"CUDA_VISIBLE_DEVICES", join(uuids, ",")}}, .with_errors = true});
}

Output collect(Child& child, const TestCommand& command, const TestObserver& observer) {
  constexpr std::size_t kMostOutput = std::size_t{64} << 20;
  constexpr std::size_t kLongestQuote = 300;
  Output output;
  const LineSink keep = [&](std::string_view line) {
    if (output.text.size() < kMostOutput) output.text.append(line) += '\n';
    if (!trim(line).empty()) output.last_line = trim(line).substr(0, kLongestQuote);
  };
  const Deadline deadline = deadline_in(command.timeout);
  for (bool is_open = true; !output.end && !observer.wants_to_stop();) {
    pollfd readable{.fd = is_open ? child.output() : -1, .events = POLLIN};
    if (::poll(&readable, 1, is_open ? 100 : 5) > 0) is_open = child.read_lines(keep);
    output.end = child.try_reap(true);
    if (!output.end && time_left(deadline) == Seconds(0)) output.end = ChildEnd{ChildEnd::How::timed_out};
    observer.on_progress(command.name, Seconds(0));
  }
  child.read_remaining(keep);
  return output;
}

CommandResult::End end_by_status(const ChildEnd& end) {
  using enum CommandResult::End;
  constexpr std::array kByStatus{passed, warned, failed};
  return end.how == ChildEnd::How::exited && end.code < std::ssize(kByStatus) ? kByStatus.at(end.code) : not_run;
}

}  // namespace

CommandResult run_test_command(const TestCommand& command, const std::vector<Target>& targets,
                               const TestObserver& observer, Snapshot& node) {
  CommandResult result{.name = command.name};
  const double started = steady_seconds();
  auto child = start(command, targets);
  if (!child) return {.name = command.name, .detail = child.error().message};
  const Output output = collect(*child, command, observer);
  result.seconds = steady_seconds() - started;
  if (!output.end) return {.name = command.name, .detail = "interrupted", .seconds = result.seconds};
  result.detail =
      fmt::format("it {}{}{}", output.end->describe(), output.last_line.empty() ? "" : ": ", output.last_line);

  SavedInput input;
  read_memory(output.text, command.name, input);
  ToolReports reports = tool_reports_in(input);
  if (reports.empty()) {
    result.end = end_by_status(*output.end);
    return result;
  }
  // Their exit statuses do not tell a bad GPU from persistence mode being off.
  const bool is_whole = output.end->how == ChildEnd::How::exited && reports.all_complete() && input.unreadable.empty();
  result.end = is_whole ? CommandResult::End::reported : CommandResult::End::not_run;
  result.by_status = end_by_status(*output.end);
  append(node.tools.dcgm, std::move(reports.dcgm));
  append(node.tools.nccl, std::move(reports.nccl));
  return result;
}

}  // namespace gpuward
