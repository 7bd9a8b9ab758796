#include <memory>

#include "agent/life_cycle/hooks.h"
#include "agent/node_test.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "views/test_views.h"

namespace gpuward {
namespace {

struct TestOptions {
  std::string level = "1";
  std::string gpus;
  std::string duration;
  std::string only;
  bool force = false;
  bool new_baseline = false;
};

Result<std::vector<TestKind>> parse_tests(std::string_view list) {
  std::vector<TestKind> tests;
  for (const std::string_view name : list.empty() ? std::vector<std::string_view>{} : split(list, ',')) {
    const auto kind = enum_named<TestKind>(trim(name));
    if (!kind)
      return fail("--only: there is no test '{}'; the nearest is '{}'", name, nearest(name, names_of(TestKind{})));
    tests.push_back(*kind);
  }
  return tests;
}

Result<TestRequest> make_request(const TestOptions& options, const CommonOptions& common, const Config& config) {
  auto only = parse_tests(options.only);
  if (!only) return fail(only.error());
  TestRequest request{.level = parse_integer(options.level).value_or(1),
                      .only = std::move(*only),
                      .duration = parse_duration(options.duration),
                      .choice = {.list = options.gpus, .force = options.force},
                      .new_baseline = options.new_baseline,
                      .root = common.root,
                      .state_dir = state_dir_of(common, config)};
  if (!options.duration.empty() && (!request.duration || request.duration > Seconds(7 * 86400)))
    return fail("--duration must be a time such as 10m, up to 7d");
  for (const TestKind kind : request.only) request.level = std::max(request.level, traits_of(kind).level);
  return request;
}

int run_test(const TestOptions& options, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  auto request = make_request(options, common, *config);
  if (!request) return usage_error(request.error().message);
  if (options.gpus.empty() && is_in_slurm_hook()) {
    request->choice = gpus_of_job(read_hook_job(), {*config, common.root, request->state_dir});
    request->choice.force = options.force;
    if (request->choice.list.empty()) {
      print_error("this Slurm job has no GPU on this node, so there is nothing to test");
      return 0;
    }
  }

  was_interrupted();
  auto progress = std::make_unique<Progress>();
  const auto outcome = test_node(
      *request, *config, {[&](std::string_view test, Seconds left) { progress->show(test, left); }, was_interrupted});
  progress.reset();
  if (!outcome && !options.gpus.empty()) return usage_error("--gpus: " + outcome.error().message);
  if (!outcome) {
    print_error("the GPUs of this Slurm job: " + outcome.error().message);
    return kExitUnknown;
  }
  return print_result(common.json ? render_test_json(outcome->run, outcome->report)
                                  : render_test_text(outcome->run, outcome->report, stdout_style()),
                      static_cast<int>(outcome->report.verdict));
}

}  // namespace

Command test_command() {
  const auto options = std::make_shared<TestOptions>();
  return {
      .name = "test",
      .summary = "Prove under load that the GPUs are good",
      .examples = R"(  gpuward test                             seconds: each GPU runs a kernel
  gpuward test --level 2                   two minutes: memory and links too
  gpuward test --level 3 --gpus 2,3        fifteen minutes: arithmetic at full power too
  gpuward test --only memory --duration 1h

Exit status: 0 passed, 1 warn, 2 failed, 3 not run, 64 usage error.)",
      .options =
          {{"-l,--level", &options->level, "How deep to test, as in dcgmi diag (default 1)", "LEVEL", {"1", "2", "3"}},
           {"--gpus", &options->gpus, "Only these: indices, ranges, UUIDs or PCI addresses, with commas", "LIST"},
           {"--duration", &options->duration, "Share this time among the tests", "TIME"},
           {"--only", &options->only, "Run just these tests, such as memory,fp16-tensor", "LIST"},
           {"--force", &options->force, "Test GPUs that are in use too, which can make their work fail"},
           {"--new-baseline", &options->new_baseline, "Take these speeds as the usual ones from now on"}},
      .run = [options](const CommonOptions& common) { return run_test(*options, common); },
  };
}

}  // namespace gpuward
