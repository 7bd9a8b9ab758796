#pragma once

#include "tenancy/ruling.h"

// Who may act on which group and container.

namespace gpuward::lab {

enum class Role { none, member, pi, administrator };

Role role_in(const Group& group, const Caller& caller);
std::vector<std::string> names_of_groups(const Lab& lab, const Caller& caller, Role least);

const Group* group_named(const Lab& lab, std::string_view name);
Group* group_named(Lab& lab, std::string_view name);
const Claim* claim_on(const Lab& lab, std::string_view container_id);

Ruling<void> require_administrator(const Caller& caller, Verb verb);

// With no name, the only group in which the caller has that role.
Ruling<const Group*> find_group(const Lab& lab, const Caller& caller, std::string_view name, Role needed);

// By id, GROUP.NAME, name or the start of an id, among the caller's own. The refusal for another group's container is
// that for one that does not exist.
Ruling<const Claim*> find_claim(const Lab& lab, const Caller& caller, std::string_view name, Role needed);

}  // namespace gpuward::lab
