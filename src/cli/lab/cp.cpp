#include "cli/console.h"
#include "cli/lab/lab_commands.h"
#include "lab/client/copy.h"

namespace gpuward {
namespace {

// As in Docker, a host's path with a colon in it begins with "/" or ".".
bool is_in_a_container(std::string_view path) {
  const std::size_t colon = path.find(':');
  return colon != std::string_view::npos && colon < path.find('/') && !path.starts_with('.');
}

int run_cp(lab::Request request, const std::vector<std::string>& paths, const CommonOptions& common) {
  if (paths.size() != 2 || is_in_a_container(paths[0]) == is_in_a_container(paths[1]) || paths[0].empty() ||
      paths[1].empty())
    return usage_error("give a source and a destination, one of them as CONTAINER:PATH");
  const auto state_dir = lab_state_dir(common);
  if (!state_dir) return usage_error(state_dir.error().message);
  const bool goes_in = is_in_a_container(paths[1]);
  if (common.json && paths[1] == "-") return usage_error("--json and - both want standard output");
  const std::string& inside = paths[goes_in ? 1 : 0];
  request.verb = goes_in ? lab::Verb::copy_in : lab::Verb::copy_out;
  request.dry_run = common.dry_run;
  request.names = {inside.substr(0, inside.find(':'))};
  request.copy.path = inside.substr(inside.find(':') + 1);
  const auto answer = with_progress([&](const lab::Client::OnProgress& show) {
    return goes_in ? copy_to_container(*state_dir, request, paths[0], show)
                   : copy_from_container(*state_dir, request, paths[1], show);
  });
  return report_lab_answer(answer, request, common);
}

}  // namespace

Command lab_cp_command() {
  const auto options = lab_options(lab::Verb::copy_in);
  return {
      .name = "cp",
      .summary = "Copy files to or from a container, with your own rights on the host",
      .examples = R"(  gpuward lab cp data.csv train:/work
  gpuward lab cp train:/work/results .
  gpuward lab cp train:/work/results/. out     only what is in the folder
  gpuward lab cp train:/work - | gzip >w.tgz   - is a tar archive)",
      .options = {{"PATH", &options->request.names, "The source and the destination, one of them as CONTAINER:PATH"},
                  {"-L,--follow-link", &options->request.copy.follow_link,
                   "If the source is a link, copy what it leads to"}},
      .run =
          [options](const CommonOptions& common) { return run_cp(options->request, options->request.names, common); },
      .changes_things = true};
}

}  // namespace gpuward
