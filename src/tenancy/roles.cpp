#include "tenancy/roles.h"

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"

namespace gpuward::lab {
namespace {

bool is_caller(const Member& member, const Caller& caller) {
  if (member.name.starts_with('%')) return holds(caller.unix_groups, member.name.substr(1));
  return member.uid == caller.uid && member.name == caller.name;
}

tl::unexpected<Denial> refuse_stranger(const Caller& caller) {
  return refuse(Rule::member,
                "{} is in no group. A PI or an administrator can change that: gpuward lab member add GROUP {}",
                caller.name, shell_word(caller.name));
}

tl::unexpected<Denial> refuse_member(const Group& group) {
  return refuse(Rule::pi, "only {}, the PI of {}, or an administrator may do that", group.pi.name, group.name);
}

// Lower is better, as with Docker, so that a container named like the start of another's id is still found.
std::optional<int> rank_of_match(const Claim& claim, std::string_view name) {
  constexpr std::size_t kShortestPrefix = 2;
  if (claim.id == name) return 0;
  if (claim.full_name() == name) return 1;
  if (claim.name == name) return 2;
  if (name.size() >= kShortestPrefix && claim.id->starts_with(name)) return 3;
  return std::nullopt;
}

}  // namespace

Role role_in(const Group& group, const Caller& caller) {
  if (caller.is_administrator()) return Role::administrator;
  if (is_caller(group.pi, caller)) return Role::pi;
  const auto is_them = [&](const Member& member) { return is_caller(member, caller); };
  return std::ranges::any_of(group.members, is_them) ? Role::member : Role::none;
}

std::vector<std::string> names_of_groups(const Lab& lab, const Caller& caller, Role least) {
  std::vector<std::string> names;
  for (const Group& group : lab.groups) {
    if (role_in(group, caller) >= least) names.push_back(group.name);
  }
  return names;
}

const Group* group_named(const Lab& lab, std::string_view name) {
  const auto found = std::ranges::find(lab.groups, name, &Group::name);
  return found == lab.groups.end() ? nullptr : &*found;
}

Group* group_named(Lab& lab, std::string_view name) {
  const auto found = std::ranges::find(lab.groups, name, &Group::name);
  return found == lab.groups.end() ? nullptr : &*found;
}

const Claim* claim_on(const Lab& lab, std::string_view container_id) {
  const auto found = std::ranges::find_if(lab.claims, [&](const Claim& claim) { return claim.id == container_id; });
  return found == lab.claims.end() ? nullptr : &*found;
}

Ruling<void> require_administrator(const Caller& caller, Verb verb) {
  if (caller.is_administrator()) return {};
  return refuse(Rule::administrator, "only an administrator may run lab {}, as root or with sudo",
                replace_all(name_of(verb), "-", " "));
}

Ruling<const Group*> find_group(const Lab& lab, const Caller& caller, std::string_view name, Role needed) {
  if (name.empty()) {
    std::vector<std::string> own = names_of_groups(lab, caller, needed);
    if (own.empty()) own = names_of_groups(lab, caller, Role::member);
    if (own.empty() && caller.is_administrator())
      return fail("there is no group yet; see gpuward lab group add --help");
    if (own.empty()) return refuse_stranger(caller);
    if (own.size() > 1) return refuse(Rule::usage, "say which group with --group: {}", some_of(own));
    return find_group(lab, caller, own.front(), needed);
  }
  const Group* group = group_named(lab, name);
  if (group == nullptr) return fail("there is no group '{}'; gpuward lab groups lists them", name);
  const Role role = role_in(*group, caller);
  if (role == Role::none) {
    return refuse(Rule::member, "{} is not a member of {}. Its PI, {}, or an administrator can change that",
                  caller.name, group->name, group->pi.name);
  }
  if (role < needed) return refuse_member(*group);
  return group;
}

Ruling<const Claim*> find_claim(const Lab& lab, const Caller& caller, std::string_view name, Role needed) {
  const std::vector<std::string> own = names_of_groups(lab, caller, Role::member);
  if (own.empty() && !caller.is_administrator()) return refuse_stranger(caller);
  std::vector<const Claim*> matches;
  std::optional<int> best;
  for (const Claim& claim : lab.claims) {
    const auto rank =
        claim.id && !claim.missing_since && holds(own, claim.group) ? rank_of_match(claim, name) : std::nullopt;
    if (!rank || (best && rank > best)) continue;
    if (std::exchange(best, rank) != rank) matches.clear();
    matches.push_back(&claim);
  }
  if (matches.empty() && caller.is_administrator())
    return fail("no group has a container '{}'; gpuward lab adopt takes over one that Docker made", name);
  if (matches.empty()) {
    return refuse(Rule::member,
                  "there is no container '{}' in {}, and members reach only their own group's. gpuward lab ps lists "
                  "those; another group's PI can add you to it",
                  name, some_of(own));
  }
  if (matches.size() > 1) {
    return refuse(Rule::usage, "'{}' could be {} or {}; give one of those names", name, matches[0]->full_name(),
                  matches[1]->full_name());
  }
  const Group& group = *group_named(lab, matches.front()->group);
  if (role_in(group, caller) < needed) return refuse_member(group);
  return matches.front();
}

}  // namespace gpuward::lab
