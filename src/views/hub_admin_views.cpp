// Fields may be added to the JSON, and never changed. docs/fleet.md describes them.

#include "views/hub_admin_views.h"

#include "base/time.h"
#include "views/json_records.h"

namespace gpuward::fleet {
namespace {

using json_parts::date_json;
using json_parts::dump;
using json_parts::Json;
using json_parts::kSchema;
using json_parts::or_null;

Json token_json(const Token& token) {
  return {{"name", token.name},
          {"role", name_of(token.role)},
          {"created_at", date_json(token.created_at)},
          {"expires_at", date_json(token.expires_at)},
          {"nodes", or_null(token.nodes)},
          {"replaces", token.replaces}};
}

Json entry_json(const AuditEntry& entry) {
  return {{"id", entry.id},     {"at", date_json(entry.at)}, {"who", entry.who},      {"from", or_null(entry.from)},
          {"what", entry.what}, {"subject", entry.subject},  {"detail", entry.detail}};
}

}  // namespace

std::string render_tokens_text(const std::vector<Token>& tokens, std::int64_t now, const Style& style) {
  if (tokens.empty()) return "No tokens.\n";
  Table rows{{"Name", "Role", "Made (UTC)", "Expires (UTC)", "Nodes", "Replaces"}};
  for (const Token& token : tokens) {
    rows.push_back({token.name, std::string(name_of(token.role)), format_utc(token.created_at, "%F %R"),
                    token.expires_at
                        ? format_utc(*token.expires_at, token.expires_at <= now ? "%F %R, expired" : "%F %R")
                        : "never",
                    token.nodes.value_or(""), token.replaces ? "yes" : ""});
  }
  return plain_table(rows, style);
}

std::string render_tokens_json(const std::vector<Token>& tokens) {
  return dump({{"schema", kSchema}, {"tokens", json_parts::list_of(tokens, token_json)}});
}

std::string render_new_token_json(const Token& token, const Text& secret) {
  return dump({{"schema", kSchema},
               {"changed", secret.has_value()},
               {"token", token_json(token)},
               {"secret", or_null(secret)}});
}

std::string render_audit_text(const std::vector<AuditEntry>& entries, const Style& style) {
  if (entries.empty()) return "No entries.\n";
  Table rows{{"Time (UTC)", "Who", "From", "What", "Subject", "Detail"}};
  for (const AuditEntry& entry : entries) {
    rows.push_back(
        {format_utc(entry.at, "%F %T"), entry.who, entry.from.value_or(""), entry.what, entry.subject, entry.detail});
  }
  return plain_table(rows, style);
}

std::string render_audit_json(const std::vector<AuditEntry>& entries) {
  return dump({{"schema", kSchema}, {"entries", json_parts::list_of(entries, entry_json)}});
}

}  // namespace gpuward::fleet
