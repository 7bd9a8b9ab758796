#include <unistd.h>

#include "base/environment.h"
#include "base/lists.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/lab/lab_commands.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "lab/client/terminal.h"
#include "views/lab_views.h"

namespace gpuward {
namespace {

bool is_session(const lab::Request& request) {
  return request.session || request.verb == lab::Verb::logs;
}

Result<lab::Answer> converse(const std::string& state_dir, const lab::Request& request) {
  return with_progress([&](const lab::Client::OnProgress& show) {
    return lab::Client::ask(state_dir, request, show).and_then([&](lab::Client client) {
      return is_session(request) ? run_session(client, request) : client.finish();
    });
  });
}

}  // namespace

Result<lab::Answer> with_progress(const std::function<Result<lab::Answer>(const lab::Client::OnProgress&)>& talk) {
  std::optional<Progress> progress;
  return talk([&](std::string_view line) {
    if (line.empty()) return progress.reset();
    if (!progress) progress.emplace();
    // A file gets a line for each layer, and not one for each megabyte.
    progress->show(::isatty(STDERR_FILENO) != 0 ? line : line.substr(0, line.rfind(',')), Seconds(0));
  });
}

// A configuration that holds secrets is not for users to read, and they need nothing else from it.
Result<std::string> lab_state_dir(const CommonOptions& common) {
  const std::string usual_config = common.root + std::string(kDefaultConfigPath);
  if (!common.state_dir.empty() || (common.config.empty() && ::access(usual_config.c_str(), R_OK) != 0))
    return state_dir_of(common, Config{});
  return load_config(common).map([&](const Config& config) { return state_dir_of(common, config); });
}

int report_lab_answer(const Result<lab::Answer>& answer, const lab::Request& request, const CommonOptions& common) {
  lab::Answer shown = answer.value_or(lab::Answer{});
  if (!answer) shown.denial = answer.error();
  const lab::Rule rule = shown.denial ? shown.denial->rule : lab::Rule::none;
  int status = rule == lab::Rule::usage ? kExitUsage
               : shown.denial           ? kExitUnknown
                                        : static_cast<int>(shown.exit_status.value_or(0));
  status = print_result(common.json && !is_session(request) ? render_lab_json(shown, request)
                                                            : render_lab_text(shown, request.verb, stdout_style()),
                        status);
  for (const std::string& warning : shown.warnings) print_error("note: " + warning);
  if (shown.denial)
    print_error(rule > lab::Rule::usage ? fmt::format("refused [{}]: {}", name_of(rule), shown.denial->message)
                                        : shown.denial->message);
  return status;
}

int ask_lab(lab::Request request, const CommonOptions& common) {
  const auto state_dir = lab_state_dir(common);
  if (!state_dir) return usage_error(state_dir.error().message);
  request.dry_run = common.dry_run;
  return report_lab_answer(converse(*state_dir, request), request, common);
}

std::function<int(const CommonOptions&)> asking_lab(SharedLabOptions options) {
  return [options = std::move(options)](const CommonOptions& common) { return ask_lab(options->request, common); };
}

void fill_in_variables(std::vector<std::string>& settings) {
  for (std::string& setting : settings) {
    if (!contains(setting, "=")) setting += '=' + environment_variable(setting.c_str()).value_or("");
  }
}

Command lab_command() {
  std::vector<Command> commands = lab_member_commands();
  commands.push_back(lab_cp_command());
  append(commands, lab_pi_commands());
  append(commands, lab_administrator_commands());
  append(commands, {lab_audit_command(), lab_serve_command()});
  return {
      .name = "lab",
      .summary = "Share a server's GPUs among research groups on Docker, without handing out root",
      .examples = R"(  gpuward lab exec -it train bash                                 a member
  gpuward lab create train --image pytorch/pytorch --gpus all     a PI
  sudo gpuward lab group add vision --pi ada                      an administrator

Exit status: 0 done, 3 refused or failed, 64 usage error; for attach and exec, the program's own.)",
      .subcommands = std::move(commands),
  };
}

}  // namespace gpuward
