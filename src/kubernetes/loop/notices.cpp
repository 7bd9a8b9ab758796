#include "kubernetes/loop/notices.h"

#include "base/enum_names.h"
#include "base/hash.h"
#include "base/text.h"
#include "formats/json_access.h"
#include "kubernetes/loop/node_state.h"
#include "kubernetes/stamps.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

constexpr std::size_t kLongestMessage = 1000;

std::string camel_case(std::string_view id) {
  std::string name;
  for (const std::string_view word : split(id, '-')) {
    if (!word.empty()) name += static_cast<char>(std::toupper(word.front())) + std::string(word.substr(1));
  }
  return name;
}

struct Notice {
  double at = 0;
  bool is_warning = false;
  std::string reason;
  std::string message;
};

// As the kubelet's: in the namespace "default", and with the node's name for its uid, by which kubectl finds them.
Result<void> publish_event(Client& client, const std::string& node, const Notice& notice) {
  constexpr std::size_t kLongestStem = 200;
  std::string_view stem = std::string_view(node).substr(0, kLongestStem);
  stem = stem.substr(0, stem.find_last_not_of(".-") + 1);
  const std::string now = write_stamp(precise_time_now());
  const std::uint64_t id = stable_hash(fmt::format("{} {} {}", node, notice.at, notice.message));
  const Json event{{"metadata", {{"name", fmt::format("{}.{:016x}", stem, id)}}},
                   {"involvedObject", {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node}, {"uid", node}}},
                   {"source", {{"component", "gpuward"}, {"host", node}}},
                   {"type", notice.is_warning ? "Warning" : "Normal"},
                   {"reason", notice.reason},
                   {"message", printable(notice.message.substr(0, kLongestMessage))},
                   {"firstTimestamp", now},
                   {"lastTimestamp", now},
                   {"count", 1}};
  const Request request{Verb::create, {kEvents, "default"}, json_access::dump(event)};
  return client.send(request).and_then([&](const Answer& answer) {
    return answer.is_ok() || answer.status == 409 ? Result<void>() : fail(client.explain(request, answer));
  });
}

}  // namespace

Result<void> publish_condition(Client& client, const Json& node, const HealthNote& note) {
  constexpr double kHeartbeatSeconds = 300;
  const std::string name = text(at(node, "metadata", "name"));
  const Json& old = condition_of(node, kConditionType);
  const std::string status = note.verdict == Verdict::drain     ? "True"
                             : note.verdict == Verdict::unknown ? "Unknown"
                                                                : "False";
  const std::string reason = camel_case(note.id);
  const double now = precise_time_now();
  const bool is_news = at(old, "status") != status || at(old, "reason") != reason;
  if (!is_news && parse_stamp(text(at(old, "lastHeartbeatTime"))) > now - kHeartbeatSeconds) return {};

  Json condition{{"type", kConditionType},
                 {"status", status},
                 {"reason", reason},
                 {"message", printable(note.text.substr(0, kLongestMessage))},
                 {"lastHeartbeatTime", write_stamp(now)}};
  if (at(old, "status") != status) condition["lastTransitionTime"] = write_stamp(now);
  const Json patch{{"status", {{"conditions", Json::array({condition})}}}};
  const auto patched = client.call({Verb::patch, {kNodes, "", name, "status"}, json_access::dump(patch)});
  if (!patched) return fail(patched.error());
  if (!is_news || (old.is_null() && note.verdict == Verdict::healthy)) return {};
  return publish_event(client, name, {now, note.verdict != Verdict::healthy, reason, note.text});
}

Result<void> publish_step(Client& client, const std::string& node, const Step& step) {
  return publish_event(client, node,
                       {step.at, step.needs_a_person || step.phase == Phase::draining,
                        "Gpuward" + camel_case(name_of(step.phase)), step.cause});
}

}  // namespace gpuward::k8s
