#include "hub/joining.h"

#include "base/host_pattern.h"
#include "fleet/report_check.h"
#include "hub/answers.h"
#include "net/secrets.h"

namespace gpuward::fleet {
namespace {

using Joined = HubWriter::Joined;

HttpResponse answer_for(Joined joined, const std::string& node) {
  switch (joined) {
    case Joined::name_is_taken:
      return refusal(409,
                     fmt::format("{0} has joined with another credential; if that is lost, run on the hub: gpuward "
                                 "hub node forget {0}",
                                 node));
    case Joined::name_is_revoked:
      return refusal(403,
                     fmt::format("{0} is revoked; to let it join, run on the hub: gpuward hub node forget {0}", node));
    case Joined::credential_is_taken:
      return refusal(409, "that credential is another node's; was the state folder copied?");
    case Joined::fleet_is_full:
      return refusal(403, "the hub has as many nodes as its max_nodes allows");
    default:
      return json_answer("{}");
  }
}

// A name is never taken from a node that may still be using it.
bool has_fallen_silent(Hub& hub, const std::string& name) {
  const LiveNode* node = hub.fleet().node(name);
  return node != nullptr && hub.fleet().is_silent(*node, precise_time_now()) &&
         hub.database().sound_for() > hub.fleet().patience_with(*node) &&
         Seconds(unix_time_now() - node->member.joined_at) > hub.fleet().patience_with(*node);
}

}  // namespace

HttpResponse answer_joining(Hub& hub, const HttpRequest& request) {
  constexpr std::size_t kShortestCredential = 32;
  constexpr std::size_t kMostWaiting = 4096;
  const Token* token = hub.keyring().token(request.bearer_token(), unix_time_now());
  if (token == nullptr) return refusal(401, "the join token is not known, has expired or is revoked");
  if (token->role != Role::join) return refusal(403, "that is not a join token");
  const auto joining = decode<Joining>(request.body);
  if (!joining) return refusal(400, joining.error().message);
  if (!is_node_name(joining->node))
    return refusal(400, "a node's name is up to 253 letters, digits, dots, hyphens and underscores");
  if (joining->credential.size() < kShortestCredential) return refusal(400, "the credential is too short");
  if (token->nodes && !host_matches(*token->nodes, joining->node))
    return refusal(403, fmt::format("this join token is not for {}", joining->node));
  if (hub.database().problem()) return database_refusal();
  if (hub.database().waiting_writes() >= kMostWaiting) return refusal(429, "the hub is busy");

  const auto joined = std::make_shared<Joined>();
  const auto change = [joined, hash = hash_of_secret(joining->credential),
                       may_replace = token->replaces && has_fallen_silent(hub, joining->node),
                       most = hub.settings().config.max_nodes,
                       entry = AuditEntry{.at = unix_time_now(),
                                          .who = token->name,
                                          .from = request.peer_address,
                                          .what = "join",
                                          .subject = joining->node}](HubWriter& writer) mutable {
    *joined = writer.join(entry.subject, hash, may_replace, most);
    entry.detail = *joined == Joined::replaced ? "in place of its earlier credential" : "";
    if (*joined == Joined::yes || *joined == Joined::replaced) writer.audit(entry);
  };
  return {.later = [&hub, change, joined, node = joining->node](const HttpResponse::Reply& reply) {
    hub.database().write(change, [joined, node, reply](const Result<void>& written) {
      reply(written ? answer_for(*joined, node) : database_refusal());
    });
  }};
}

}  // namespace gpuward::fleet
