#include "kubernetes/loop/leases.h"

#include <cmath>
#include <map>
#include <random>

#include "base/hash.h"
#include "base/text.h"
#include "formats/json_access.h"
#include "kubernetes/loop/node_state.h"
#include "kubernetes/stamps.h"
#include "remedy/cap.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

constexpr const char* kFreeze = "gpuward-freeze";
constexpr const char* kCapLabel = "gpuward.io/cap";  // its value is the places' common name
constexpr const char* kNodesAnnotation = "gpuward.io/nodes";

// One limit on cordons. Its leases are NAME-0, NAME-1 and so on.
struct Cap {
  std::string name;
  std::string title;
  std::int64_t most = 0;
  Text share_of;  // a selector for the nodes of which a share may be out, if it has such a limit
};

std::vector<Cap> caps_for(const NodeState& node, const RemedyPolicy& limits, const Text& pool_label) {
  const Cap cluster{"gpuward-cap", "the cluster", std::max<std::int64_t>(limits.cap_nodes, 1)};
  if (!pool_label) return {{cluster.name, cluster.title, cluster.most, ""}};
  if (node.partitions.empty())
    return {{"gpuward-pool-none", "the nodes without " + *pool_label, cluster.most, '!' + *pool_label}, cluster};
  const std::string& pool = node.partitions.front();
  // A label's value can have characters that a name cannot.
  return {{fmt::format("gpuward-pool-{:016x}", stable_hash(pool)), "pool " + pool, cluster.most,
           fmt::format("{}={}", *pool_label, pool)},
          cluster};
}

// Not a place, but a note of how many nodes there are.
bool is_tally(const Json& lease) {
  return at(lease, "metadata", "annotations").contains(kNodesAnnotation);
}

std::string holder_of(const Json& lease) {
  return text(at(lease, "spec", "holderIdentity"));
}

// False if what it is for does not exist.
Result<bool> send_unless_done(Client& client, const Request& request) {
  return client.send(request).and_then([&](const Answer& answer) -> Result<bool> {
    if (answer.is_ok() || answer.status == 404 || answer.status == 409) return answer.status != 404;
    return fail(client.explain(request, answer));
  });
}

// Unless it has been renewed since it was read.
Result<void> remove(Client& client, const std::string& name_space, const Json& lease) {
  const Json unchanged{{"preconditions", {{"resourceVersion", at(lease, "metadata", "resourceVersion")}}}};
  return send_unless_done(
             client,
             {Verb::remove, {kLeases, name_space, text(at(lease, "metadata", "name"))}, json_access::dump(unchanged)})
      .map([](bool /*existed*/) {});
}

// To the microsecond, since writing a lease as it is would not count as a change.
std::string renewal_time() {
  const double now = precise_time_now();
  return fmt::format("{}.{:06}Z", format_utc(static_cast<std::int64_t>(now), "%Y-%m-%dT%H:%M:%S"),
                     static_cast<int>(std::fmod(now, 1) * 1e6));
}

class PlaceFinder {
 public:
  PlaceFinder(const Leases& leases, const Cap& cap, const RemedyPolicy& limits, const std::string& node)
      : client_(leases.client), name_space_(leases.name_space), cap_(cap), limits_(limits), node_(node) {}

  // Each lost race fills a place, so there is an end to them.
  Result<Admission> find() {
    for (std::int64_t round = 0; round < 2 * cap_.most + 10; ++round) {
      const auto has_place = read().and_then([&] { return try_once(); });
      if (!has_place) return fail(has_place.error());
      if (*has_place) return Admission{};
      if (!should_retry_) break;
    }
    return Admission{Admission::Answer::no,
                     fmt::format("{} is at its cap of {} cordoned by gpuward", cap_.title, room_)};
  }

 private:
  Result<void> read() {
    held_.clear();
    tally_ = nullptr;
    should_retry_ = false;
    const auto take = [&](const Json& lease) {
      (is_tally(lease) ? tally_ : held_[text(at(lease, "metadata", "name"))]) = lease;
    };
    return client_.list({kLeases, name_space_}, {.labels = fmt::format("{}={}", kCapLabel, cap_.name)}, take)
        .map([](bool /*is_known*/) {});
  }

  Result<bool> try_once() {
    // Renewing it stops anyone who is about to remove it as abandoned.
    for (const auto& [name, lease] : held_) {
      if (holder_of(lease) == node_) return write(Verb::update, lease);
    }
    if (const auto counted = make_room_for(std::ssize(held_) + 1); !counted) return fail(counted.error());
    if (std::ssize(held_) >= room_) return remove_abandoned().map([] { return false; });
    std::int64_t place = 0;
    while (held_.contains(fmt::format("{}-{}", cap_.name, place))) ++place;
    return write(
        Verb::create,
        {{"metadata", {{"name", fmt::format("{}-{}", cap_.name, place)}, {"labels", {{kCapLabel, cap_.name}}}}}});
  }

  // Nodes are large and can be many. They are counted only as far as it matters, and a recent count of all of them is
  // enough to say no.
  Result<void> make_room_for(std::int64_t wanted) {
    constexpr double kTallyLifeSeconds = 300;
    constexpr std::size_t kPageSize = 100;
    if (!cap_.share_of) room_ = cap_.most;
    if (room_ >= std::min(wanted, cap_.most) || has_counted_all_) return {};
    std::int64_t nodes = parse_integer(text(at(tally_, "metadata", "annotations", kNodesAnnotation))).value_or(0);
    const auto has_enough = [&] {
      room_ = std::min(cap_of_partition(nodes, limits_), cap_.most);
      return room_ >= std::min(wanted, cap_.most);
    };
    const bool is_recent = parse_stamp(text(at(tally_, "spec", "renewTime"))) > precise_time_now() - kTallyLifeSeconds;
    if (is_recent && !has_enough()) return {};

    nodes = 0;
    std::size_t seen = 0;
    const Selectors selectors{.labels = cap_.share_of.value_or(""), .page_size = kPageSize, .has_enough = has_enough};
    const auto listed = client_.list({kNodes}, selectors, [&](const Json& node) {
      ++seen;
      nodes += is_gpu_node(node) ? 1 : 0;
    });
    if (!listed) return fail(listed.error());
    has_counted_all_ = !has_enough();
    return has_counted_all_ && seen > kPageSize ? write_tally(nodes) : Result<void>();
  }

  Result<void> write_tally(std::int64_t nodes) {
    const Json tally{{"metadata",
                      {{"name", cap_.name + "-tally"},
                       {"labels", {{kCapLabel, cap_.name}}},
                       {"annotations", {{kNodesAnnotation, std::to_string(nodes)}}}}}};
    return (tally_.is_null() ? Result<void>() : remove(client_, name_space_, tally_))
        .and_then([&] { return write(Verb::create, tally); })
        .map([](bool /*was_first*/) {});
  }

  // Its node may have been deleted, or resumed while its agent was down. Many nodes can be waiting, so each looks at a
  // few leases only.
  Result<void> remove_abandoned() {
    constexpr double kTimeToCordon = 120;
    constexpr std::size_t kMostLooks = 8;
    std::vector<const Json*> old;
    for (const auto& [name, lease] : held_) {
      if (parse_stamp(text(at(lease, "spec", "renewTime"))) < precise_time_now() - kTimeToCordon) old.push_back(&lease);
    }
    std::ranges::shuffle(old, std::minstd_rand(std::random_device()()));
    for (const Json* lease : std::span(old).first(std::min(old.size(), kMostLooks))) {
      const auto holder = client_.find({kNodes, "", holder_of(*lease)});
      if (!holder) return fail(holder.error());
      const auto mark = *holder ? node_state_of(**holder, std::nullopt).mark : std::nullopt;
      if (mark && mark->is_automatic()) continue;
      should_retry_ = true;
      return remove(client_, name_space_, *lease);
    }
    return {};
  }

  // True if the lease is this node's now.
  Result<bool> write(Verb verb, Json lease) {
    lease["spec"] = {{"holderIdentity", node_}, {"renewTime", renewal_time()}};
    const Target target{kLeases, name_space_, verb == Verb::create ? "" : text(at(lease, "metadata", "name"))};
    const Request request{verb, target, json_access::dump(lease)};
    const auto answer = client_.send(request);
    if (!answer) return fail(answer.error());
    should_retry_ = answer->status == 409 || (answer->status == 404 && verb != Verb::create);
    if (!answer->is_ok() && !should_retry_) return fail(client_.explain(request, *answer));
    return answer->is_ok();
  }

  Client& client_;
  const std::string& name_space_;
  const Cap& cap_;
  const RemedyPolicy& limits_;
  const std::string& node_;
  std::map<std::string, Json> held_;
  Json tally_;
  std::int64_t room_ = 1;  // the cap is at least this
  bool has_counted_all_ = false;
  bool should_retry_ = false;
};

}  // namespace

Result<Admission> Leases::take_place(const NodeState& node, const RemedyPolicy& limits) const {
  for (const Cap& cap : caps_for(node, limits, pool_label)) {
    auto admission = PlaceFinder(*this, cap, limits, node.name).find();
    if (!admission || admission->answer != Admission::Answer::yes) return admission;
  }
  return Admission{};
}

Result<void> Leases::give_up_place(const std::string& node) const {
  std::vector<Json> own;
  const auto listed = client.list({kLeases, name_space}, {.labels = kCapLabel}, [&](const Json& lease) {
    if (holder_of(lease) == node && !is_tally(lease)) own.push_back(lease);
  });
  if (!listed) return fail(listed.error());
  for (const Json& lease : own) {
    if (auto removed = remove(client, name_space, lease); !removed) return removed;
  }
  return {};
}

Result<bool> Leases::is_frozen() const {
  return client.find({kLeases, name_space, kFreeze}).map([](const auto& lease) { return lease.has_value(); });
}

Result<bool> Leases::set_frozen(bool frozen) const {
  const Json lease{{"metadata", {{"name", kFreeze}}}};
  return send_unless_done(client, frozen ? Request{Verb::create, {kLeases, name_space}, json_access::dump(lease)}
                                         : Request{Verb::remove, {kLeases, name_space, kFreeze}});
}

}  // namespace gpuward::k8s
