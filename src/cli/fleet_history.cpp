#include "cli/fleet_history.h"

#include <algorithm>

#include "base/lists.h"
#include "cli/console.h"
#include "views/fleet_past_views.h"

namespace gpuward {
namespace {

using fleet::FleetIncident;

constexpr std::int64_t kPage = 1000;

// The whole fleet, one node, or one GPU.
struct Subject {
  Text node;
  std::optional<fleet::GpuDetail> gpu;
  std::vector<fleet::Stay> stays;
};

Result<Subject> subject_named(HubClient& hub, const std::string& name) {
  if (name.empty()) return Subject{};
  auto node = hub.find<fleet::NodeDetail>(ApiPath("nodes", name));
  if (!node) return fail(node.error());
  if (std::optional<fleet::NodeDetail>& detail = *node) return Subject{.node = name, .stays = std::move(detail->stays)};
  auto gpu = hub.find<fleet::GpuDetail>(ApiPath("gpus", name));
  if (!gpu) return fail(gpu.error());
  if (const std::optional<fleet::GpuDetail>& detail = *gpu) return Subject{.gpu = detail, .stays = detail->stays};
  // A node that has been forgotten still has its past.
  const auto past = hub.get<fleet::IncidentList>(ApiPath("incidents").with("node", name).with("limit", Number(1)));
  if (!past) return fail(past.error());
  if (past->incidents.empty()) return fail("the hub knows no node, GPU or serial number '{}'", name);
  return Subject{.node = name};
}

void note_cut(std::size_t count, std::string_view advice) {
  print_error(fmt::format("only the latest {} are shown; {}", count, advice));
}

class PastRun {
 public:
  PastRun(HubClient& hub, Subject subject, Number since, bool as_json)
      : hub_(hub), subject_(std::move(subject)), since_(since), as_json_(as_json) {}

  int incidents() {
    auto incidents = read_incidents();
    if (!incidents) return print_failure(incidents.error());
    std::ranges::sort(*incidents, {}, [](const FleetIncident& each) { return std::pair(each.opened_at, each.id); });
    std::vector<fleet::Stay>& stays = subject_.stays;
    std::erase_if(stays, [&](const fleet::Stay& stay) { return stay.left_at && stay.left_at < since_; });
    std::ranges::reverse(stays);
    std::ranges::stable_sort(stays, {}, [&](const fleet::Stay& stay) {
      return std::pair(stay.arrived_at, subject_.gpu ? Number() : stay.gpu.index);
    });
    return print_result(
        as_json_ ? render_incidents_json(*incidents, stays) : render_incidents_text(*incidents, stays, stdout_style()),
        0);
  }

  int steps() {
    if (subject_.gpu) return usage_error("--steps goes with a node, and not with a GPU");
    auto list = hub_.get<fleet::StepList>(list_of("steps"));
    return list ? print_past(std::move(list->steps)) : print_failure(list.error());
  }

  int tests() {
    if (subject_.gpu) {
      std::erase_if(subject_.gpu->tests, [&](const fleet::NodeTest& test) { return test.run.started_at < since_; });
      return print_past(std::move(subject_.gpu->tests));
    }
    auto list = hub_.get<fleet::TestList>(list_of("tests"));
    return list ? print_past(std::move(list->tests)) : print_failure(list.error());
  }

  int ticket() {
    const Text uuid = subject_.gpu ? subject_.gpu->state.gpu.uuid : std::nullopt;
    if (!uuid) return usage_error("--ticket needs a GPU: its UUID, the start of that, or its serial number");
    const auto ticket = hub_.get<fleet::Ticket>(ApiPath("gpus", *uuid, "ticket"));
    if (!ticket) return print_failure(ticket.error());
    return print_result(as_json_ ? render_ticket_json(*ticket) : render_ticket_text(*ticket), 0);
  }

 private:
  [[nodiscard]] ApiPath list_of(std::string_view kind) const {
    return ApiPath(kind).with("node", subject_.node).with("since", since_).with("limit", Number(kPage));
  }

  Result<std::vector<FleetIncident>> read_incidents() {
    std::vector<FleetIncident> all;
    Number before;
    while (true) {
      const Text uuid = subject_.gpu ? subject_.gpu->state.gpu.uuid : std::nullopt;
      auto page = hub_.get<fleet::IncidentList>(list_of("incidents").with("gpu", uuid).with("before", before));
      if (!page) return fail(page.error());
      if (page->incidents.empty() || (before && page->incidents.back().id >= before)) return all;
      if (!as_json_ && std::ssize(all) >= kPage) {
        note_cut(all.size(), "--json has them all");
        return all;
      }
      before = page->incidents.back().id;
      append(all, std::move(page->incidents));
    }
  }

  template <class Item>
  [[nodiscard]] int print_past(std::vector<Item> newest_first) const {
    if (std::ssize(newest_first) >= kPage) note_cut(newest_first.size(), "name a node, or give a shorter --since");
    std::ranges::reverse(newest_first);
    return print_result(as_json_ ? render_past_json(newest_first) : render_past_text(newest_first, stdout_style()), 0);
  }

  HubClient& hub_;
  Subject subject_;
  Number since_;
  bool as_json_;
};

}  // namespace

int show_fleet_history(const HistoryOptions& options, const CommonOptions& common) {
  if (options.ticket ? options.tests || options.steps || !options.since.empty() : options.tests && options.steps)
    return usage_error("--tests and --steps exclude each other, and --ticket goes with neither, nor with --since");
  const auto span = parse_duration(options.since);
  const Number since = span ? Number(unix_time_now() - static_cast<std::int64_t>(span->count())) : std::nullopt;
  return with_hub(options.hub, common, [&](HubClient& hub) {
    auto subject = subject_named(hub, options.subject);
    if (!subject) return print_failure(subject.error());
    PastRun run(hub, std::move(*subject), since, common.json);
    if (options.ticket) return run.ticket();
    return options.steps ? run.steps() : options.tests ? run.tests() : run.incidents();
  });
}

}  // namespace gpuward
