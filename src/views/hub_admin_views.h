#pragma once

#include <string>
#include <vector>

#include "model/fleet.h"
#include "views/style.h"

// Tokens and the audit log. No hash is ever shown.

namespace gpuward::fleet {

std::string render_tokens_text(const std::vector<Token>& tokens, std::int64_t now, const Style& style);
std::string render_tokens_json(const std::vector<Token>& tokens);
std::string render_new_token_json(const Token& token, const Text& secret);  // no secret in a dry run

std::string render_audit_text(const std::vector<AuditEntry>& entries, const Style& style);
std::string render_audit_json(const std::vector<AuditEntry>& entries);

}  // namespace gpuward::fleet
