#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "hub/route.h"

namespace gpuward::fleet {
namespace {

constexpr std::size_t kLongestReason = 200;
constexpr std::int64_t kLongestSilenceDays = 90;
constexpr std::size_t kMostSilences = 1000;

// It ends up in a scheduler's listing.
Result<std::string> checked_reason(std::string_view given, bool is_required) {
  std::string reason(trim(given));
  if (is_required && reason.empty()) return fail("give a reason, for whoever looks at it next");
  if (reason.size() > kLongestReason || printable(reason) != reason || contains(reason, "\t"))
    return fail("a reason is one line of at most {} bytes", kLongestReason);
  return reason;
}

AuditEntry entry_for(const Call& call, std::string_view what, std::string subject, std::string detail) {
  return {.at = static_cast<std::int64_t>(call.now),
          .who = call.caller.name,
          .from = call.request.peer_address,
          .what = std::string(what),
          .subject = std::move(subject),
          .detail = std::move(detail)};
}

// The change and its entry in the audit log are one transaction.
HttpResponse act(Hub& hub, AuditEntry entry, std::function<HttpResponse(HubWriter&)> change) {
  if (hub.database().problem()) return database_refusal();
  return {.later = [&hub, entry = std::move(entry), change = std::move(change)](const HttpResponse::Reply& reply) {
    const auto response = std::make_shared<HttpResponse>();
    hub.database().write(
        [=](HubWriter& writer) {
          *response = change(writer);
          if (response->status == 200) writer.audit(entry);
        },
        [=](const Result<void>& written) { reply(written ? *response : database_refusal()); });
  }};
}

Text obstacle_to(const Order& order, const LiveFleet& fleet, const LiveNode& node, double now) {
  if (fleet.is_silent(node, now)) return fmt::format("{} is silent, and would not hear of it", order.node);
  if (!holds(node.profile().allows, order.kind)) {
    return fmt::format(
        "{} does not allow {}: that is set by allow under [uplink] in its own configuration, and all but a test "
        "need a scheduler",
        order.node, name_of(order.kind));
  }
  for (const Order& other : fleet.orders_waiting_for(order.node)) {
    // A test can take half an hour, and a drain must not have to wait for it.
    const bool is_in_the_way = other.kind == order.kind || order.kind != OrderKind::drain;
    if (is_in_the_way) return fmt::format("{} has yet to answer an order to {}", order.node, name_of(other.kind));
  }
  return std::nullopt;
}

HttpResponse give_order(const Call& call) {
  constexpr std::int64_t kUsualLevel = 2;
  const LiveNode* node = call.hub.fleet().node(call.subject);
  if (node == nullptr) return no_such("node", call.subject);
  const auto asked = decode<OrderRequest>(call.request.body);
  if (!asked) return refusal(400, asked.error().message);
  if (!asked->kind) return refusal(400, "kind must be drain, test or resume");
  const bool is_test = asked->kind == OrderKind::test;
  if (asked->level && (!is_test || asked->level < 1 || asked->level > 3))
    return refusal(400, "level is 1, 2 or 3, and only for a test");
  const auto reason = checked_reason(asked->reason, asked->kind == OrderKind::drain);
  if (!reason) return refusal(400, reason.error().message);

  Order order{.node = call.subject,
              .kind = *asked->kind,
              .level = is_test ? Number(asked->level.value_or(kUsualLevel)) : std::nullopt,
              .reason = *reason,
              .by = call.caller.name,
              .given_at = static_cast<std::int64_t>(call.now)};
  if (const Text obstacle = obstacle_to(order, call.hub.fleet(), *node, call.now)) return refusal(409, *obstacle);
  const std::string detail =
      is_test ? fmt::format("level {}{}{}", *order.level, reason->empty() ? "" : ": ", *reason) : *reason;
  return act(call.hub, entry_for(call, name_of(order.kind), order.node, detail), [order](HubWriter& writer) mutable {
    order.id = writer.add_order(order);
    return answer_with(order);
  });
}

std::string subject_of(const Silence& silence) {
  return silence.node.value_or(fmt::format("incident {}", silence.incident.value_or(0)));
}

HttpResponse add_silence(const Call& call) {
  const LiveFleet& fleet = call.hub.fleet();
  const auto asked = decode<SilenceRequest>(call.request.body);
  if (!asked) return refusal(400, asked.error().message);
  if (asked->node.has_value() == asked->incident.has_value()) return refusal(400, "name either a node or an incident");
  if (asked->seconds < 1 || asked->seconds > kLongestSilenceDays * 86400)
    return refusal(400, fmt::format("a silence lasts from a second to {} days", kLongestSilenceDays));
  const auto reason = checked_reason(asked->reason, true);
  if (!reason) return refusal(400, reason.error().message);
  if (asked->node && fleet.node(*asked->node) == nullptr) return no_such("node", *asked->node);
  if (const auto open = fleet.incidents().find(asked->incident.value_or(0));
      asked->incident && (open == fleet.incidents().end() || open->second.cleared_at)) {
    return no_such("open incident", std::to_string(*asked->incident));
  }
  if (fleet.silences().size() >= kMostSilences)
    return refusal(409, fmt::format("there are {} silences already", kMostSilences));

  const auto now = static_cast<std::int64_t>(call.now);
  Silence silence{0, asked->node, asked->incident, now + asked->seconds, *reason, call.caller.name, now};
  const std::string detail = fmt::format("for {}: {}", format_duration(Seconds(asked->seconds)), *reason);
  return act(call.hub, entry_for(call, "silence", subject_of(silence), detail), [silence](HubWriter& writer) mutable {
    silence.id = writer.add_silence(silence);
    return answer_with(silence);
  });
}

HttpResponse end_silence(const Call& call) {
  const auto found = call.hub.fleet().silences().find(parse_integer(call.subject).value_or(0));
  if (found == call.hub.fleet().silences().end()) return no_such("silence", call.subject);
  const Silence& silence = found->second;
  return act(call.hub, entry_for(call, "silence-end", subject_of(silence), silence.reason),
             [id = silence.id](HubWriter& writer) {
               return writer.end_silence(id) ? json_answer("{}") : no_such("silence", std::to_string(id));
             });
}

}  // namespace

Routes action_routes() {
  return {
      {"POST",
       "/nodes/{name}/orders",
       "giveOrder",
       "Ask a node to drain, test or resume itself",
       give_order,
       "Order",
       {},
       "OrderRequest",
       Role::operator_},
      {"POST",
       "/silences",
       "addSilence",
       "Silence a node or an incident for a time",
       add_silence,
       "Silence",
       {},
       "SilenceRequest",
       Role::operator_},
      {"DELETE", "/silences/{id}", "endSilence", "End a silence", end_silence, "Nothing", {}, "", Role::operator_},
  };
}

}  // namespace gpuward::fleet
