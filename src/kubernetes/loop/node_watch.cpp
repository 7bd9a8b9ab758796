#include "kubernetes/loop/node_watch.h"

#include "base/hash.h"
#include "base/text.h"
#include "formats/json_access.h"
#include "kubernetes/client.h"
#include "kubernetes/loop/node_state.h"

namespace gpuward::k8s {

Text NodeDigest::outside_work() const {
  const auto work = after(line, " ");
  return work && !work->empty() ? Text(*work) : std::nullopt;
}

Result<NodeDigest> await_change(const Access& access, const std::string& node, NodeDigest known, Seconds length) {
  auto client = Client::open(access);
  if (!client) return fail(client.error());
  const auto on_node = [&](const nlohmann::json& object) {
    const NodeState state = node_state_of(object, std::nullopt);
    const std::string facts =
        fmt::format("{} {} {} {} {} {}", state.state, state.outside_hold.value_or(""), state.boot_to_end.value_or(""),
                    json_access::text(json_access::at(object, "status", "nodeInfo", "bootID")),
                    condition_of(object, kConditionType).is_null(), state.reason);
    const std::string line = fmt::format("{:x} {}", stable_hash(facts), state.outside_work.value_or(""));
    return std::exchange(known.line, line) == line;
  };
  return client->watch({kNodes, "", node}, length, on_node).map([&] { return known; });
}

}  // namespace gpuward::k8s
