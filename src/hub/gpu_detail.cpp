#include "hub/gpu_detail.h"

#include <algorithm>

#include "base/lists.h"
#include "fleet/attention.h"
#include "fleet/shown_node.h"

namespace gpuward::fleet {
namespace {

constexpr std::size_t kMostNodesAsked = 10;
constexpr std::int64_t kTestsOfEachNode = 30;

Result<std::vector<NodeTest>> read_tests(HubStore& store, const std::string& uuid, const std::vector<Stay>& stays) {
  std::vector<std::string> nodes;
  for (const Stay& stay : stays) {
    if (nodes.size() < kMostNodesAsked) add_once(nodes, stay.node);
  }
  std::vector<NodeTest> tests;
  for (const std::string& node : nodes) {
    auto found = store.tests({.node = node, .limit = kTestsOfEachNode});
    if (!found) return found;
    append(tests, std::move(*found));
  }
  for (NodeTest& test : tests) {
    std::erase_if(test.run.results, [&](const TestResult& result) {
      return result.device.gpu != uuid && !(result.peer && result.peer->gpu == uuid);
    });
  }
  std::erase_if(tests, [](const NodeTest& test) { return test.run.results.empty(); });
  std::ranges::stable_sort(tests, std::greater(), [](const NodeTest& test) { return test.run.started_at; });
  return tests;
}

// With only its stays, if those are of no GPU or of several.
Result<GpuDetail> read_gpu(HubStore& store, const std::string& name) {
  auto stays = store.stays_of(name);
  if (!stays) return fail(stays.error());
  GpuDetail detail{.stays = std::move(*stays)};
  const auto is_named_in_full = [&](const Stay& stay) { return stay.gpu.uuid == name; };
  if (std::ranges::any_of(detail.stays, is_named_in_full)) std::erase_if(detail.stays, std::not_fn(is_named_in_full));
  const Text uuid = detail.stays.empty() ? Text() : detail.stays[0].gpu.uuid;
  if (!uuid || std::ranges::any_of(detail.stays, [&](const Stay& stay) { return stay.gpu.uuid != uuid; }))
    return detail;

  detail.state.gpu = detail.stays[0].gpu;
  detail.state.gpu.verdict = Verdict::unknown;
  auto incidents = store.incidents({.gpu = uuid});
  auto tests = read_tests(store, *uuid, detail.stays);
  if (!incidents || !tests) return fail(incidents ? tests.error() : incidents.error());
  detail.incidents = std::move(*incidents);
  detail.tests = std::move(*tests);
  return detail;
}

void add_the_present(const LiveFleet& fleet, GpuDetail& detail) {
  const double now = precise_time_now();
  mark_silences(fleet, detail.incidents, now);
  const auto stay = std::ranges::find(detail.stays, Number(), &Stay::left_at);
  const LiveNode* node = stay == detail.stays.end() ? nullptr : fleet.node(stay->node);
  if (node == nullptr) return;
  detail.node = stay->node;
  detail.driver = node->profile().driver;
  const std::vector<GpuProfile>& gpus = node->profile().gpus;
  const auto gpu = std::ranges::find(gpus, stay->gpu.uuid, &GpuProfile::uuid);
  if (gpu == gpus.end()) return;
  detail.state = ShownNode(fleet, *node, now).state_of(gpu - gpus.begin());
  // One that has stopped answering no longer tells these, and its ticket needs them.
  for (const auto field : {&GpuProfile::name, &GpuProfile::serial, &GpuProfile::vbios}) {
    if (!(detail.state.gpu.*field)) detail.state.gpu.*field = stay->gpu.*field;
  }
}

}  // namespace

HttpResponse with_gpu(const Call& call, std::function<HttpResponse(const GpuDetail&)> finish) {
  return from_database<GpuDetail>(
      call.hub, [name = call.subject](HubStore& store) { return read_gpu(store, name); },
      [&hub = call.hub, name = call.subject, finish = std::move(finish)](GpuDetail detail) {
        if (detail.stays.empty()) return no_such("GPU", name);
        if (!detail.state.gpu.uuid) return refusal(400, fmt::format("'{}' could be any of several GPUs", name));
        add_the_present(hub.fleet(), detail);
        return finish(detail);
      });
}

}  // namespace gpuward::fleet
