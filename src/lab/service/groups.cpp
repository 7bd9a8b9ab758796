#include "base/child.h"
#include "base/phrases.h"
#include "base/text.h"
#include "lab/service/handlers.h"
#include "lab/service/roster.h"
#include "sources/accounts.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

constexpr std::size_t kMostGroups = 256;
constexpr std::size_t kMostMembers = 1000;

// With no password: how people log in is the site's to say.
Ruling<Member> create_account(Call& call, const std::string& name) {
  if (const auto named = check_account_name(name); !named) return fail(named.error());
  call.say("create", "Created", "the account " + name);
  if (call.request.dry_run) return Member{name};
  auto useradd = Child::spawn({"useradd", "--create-home", "--shell", "/bin/bash", "--", name}, {},
                              {.environment = {{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}}, .with_errors = true});
  std::string said;
  const ChildEnd end =
      useradd ? useradd->collect(deadline_in(Seconds(60)), [&](std::string_view line) { said = line; }) : ChildEnd{};
  if (const auto member = member_named(name)) return *member;
  call.answer.done.pop_back();
  if (!useradd) return fail(useradd.error());
  return fail("useradd {}: {}", end.describe(), said);
}

Ruling<Member> find_member(Call& call, const std::string& name) {
  if (const auto member = member_named(name)) return *member;
  if (name.starts_with('%')) return fail("there is no Unix group '{}'", name.substr(1));
  if (!call.request.create_accounts)
    return fail("there is no account '{}'; an administrator can add --create to make it", name);
  if (!call.caller.is_administrator())
    return refuse(Rule::administrator, "only an administrator may create accounts; ask one to run this command");
  return create_account(call, name);
}

Ruling<void> apply_settings(Call& call, Group& group) {
  const Request& request = call.request;
  if (request.pi.starts_with('%')) return refuse(Rule::usage, "the PI is one account, not a Unix group");
  if (request.network == "bridge") {
    group.network.reset();
  } else if (request.network == "host" || (!request.network.empty() && !check_container_name(request.network))) {
    return refuse(Rule::isolation, "--network takes the name of a network made with docker network create, or bridge");
  } else if (!request.network.empty()) {
    const auto is_there = docker::has_network(call.engine, request.network);
    if (!is_there) return fail(is_there.error());
    if (!*is_there) return fail("Docker has no network {0}; make it with: docker network create {0}", request.network);
    group.network = request.network;
  }
  if (request.pi.empty()) return {};
  return find_member(call, request.pi).map([&](const Member& pi) { group.pi = pi; });
}

}  // namespace

Ruling<void> add_group(Call& call) {
  Group group{.name = call.request.group};
  const auto is_new = [&](const Lab& lab) -> Ruling<void> {
    if (group_named(lab, group.name) != nullptr) return fail("there is a group {} already", group.name);
    if (lab.groups.size() >= kMostGroups) return refuse(Rule::limit, "a server can have {} groups", kMostGroups);
    return {};
  };
  if (call.request.pi.empty()) return refuse(Rule::usage, "say who leads the group with --pi");
  return check_group_name(group.name)
      .and_then([&] { return is_new(call.lab); })
      .and_then([&] { return apply_settings(call, group); })
      .and_then(
          [&] { return call.change([&](Lab& lab) { return is_new(lab).map([&] { lab.groups.push_back(group); }); }); })
      .map([&] { call.say("add", "Added", fmt::format("the group {}, led by {}", group.name, group.pi.name)); });
}

Ruling<void> set_group(Call& call) {
  const Request& request = call.request;
  if (request.pi.empty() && request.network.empty()) return refuse(Rule::usage, "give --pi or --network");
  const auto found = find_group(call.lab, call.caller, request.group, Role::administrator);
  if (!found) return fail(found.error());
  Group changed = **found;
  if (auto applied = apply_settings(call, changed); !applied) return applied;
  return call
      .change_group(Role::administrator,
                    [&](Group& group) -> Ruling<void> {
                      if (!request.pi.empty()) group.pi = changed.pi;
                      if (!request.network.empty()) group.network = changed.network;
                      return {};
                    })
      .map([&] {
        call.say("set", "Set",
                 fmt::format("{}: led by {}, with new containers on the network {}", changed.name, changed.pi.name,
                             changed.network.value_or("bridge")));
      });
}

Ruling<void> remove_group(Call& call) {
  const std::string& name = call.request.group;
  if (std::ranges::find(call.lab.claims, name, &Claim::group) != call.lab.claims.end()) {
    if (const auto listed = take_roll(call); !listed) return fail(listed.error());
  }
  const auto edit = [&](Lab& lab) -> Ruling<void> {
    if (group_named(lab, name) == nullptr) return fail("there is no group '{}'; gpuward lab groups lists them", name);
    std::vector<std::string> containers;
    for (const Claim& claim : lab.claims) {
      if (claim.group == name && !claim.missing_since)
        containers.push_back(claim.full_name() + (claim.id ? "" : " (being made)"));
    }
    if (!containers.empty())
      return refuse(Rule::in_use, "{} still has {}. Its PI or an administrator can remove them with gpuward lab rm",
                    name, some_of(containers));
    std::erase_if(lab.claims, [&](const Claim& claim) { return claim.group == name; });
    std::erase_if(lab.groups, [&](const Group& group) { return group.name == name; });
    return {};
  };
  return call.change(edit).map([&] {
    call.say("remove", "Removed",
             fmt::format("the group {}, whose GPUs are then free; its accounts stay, and a new group of that name "
                         "would get its volumes and records",
                         name));
  });
}

Ruling<void> add_members(Call& call) {
  if (const auto group = find_group(call.lab, call.caller, call.request.group, Role::pi); !group)
    return fail(group.error());
  std::vector<Member> members;
  for (const std::string& name : call.request.names) {
    const auto member = find_member(call, name);
    if (!member) return fail(member.error());
    members.push_back(*member);
  }
  const auto edit = [&](Group& group) -> Ruling<void> {
    for (const Member& member : members) {
      std::erase_if(group.members, [&](const Member& old) { return old.name == member.name; });
      group.members.push_back(member);
    }
    if (group.members.size() > kMostMembers)
      return refuse(Rule::limit, "a group can list {} members; add a Unix group as %NAME", kMostMembers);
    return {};
  };
  return call.change_group(Role::pi, edit).map([&] {
    call.say("add", "Added", fmt::format("{} to {}", join(call.request.names, ", "), call.group_name));
  });
}

Ruling<void> remove_members(Call& call) {
  const std::vector<std::string>& names = call.request.names;
  Group left;
  const auto edit = [&](Group& group) -> Ruling<void> {
    for (const std::string& name : names) {
      if (std::erase_if(group.members, [&](const Member& member) { return member.name == name; }) > 0) continue;
      if (name != group.pi.name)
        return fail("{} is not listed in {}; gpuward lab groups shows who is", name, group.name);
      return refuse(Rule::administrator,
                    "{0} is the PI. An administrator can name another: gpuward lab group set {1} --pi USER", name,
                    group.name);
    }
    left = group;
    return {};
  };
  if (auto changed = call.change_group(Role::pi, edit); !changed) return changed;
  call.say("remove", "Removed", fmt::format("{} from {}", join(names, ", "), left.name));
  for (const std::string& name : names) {
    const Number uid = member_named(name).value_or(Member{}).uid;
    if (const auto person = uid ? caller_with_uid(*uid) : std::nullopt;
        person && role_in(left, *person) == Role::member)
      call.warn(fmt::format("{} is still a member, through a Unix group", name));
    if (name == left.pi.name) call.warn(fmt::format("{} is still the PI", name));
  }
  std::vector<std::string> desktops;
  for (const Claim& claim : call.lab.claims) {
    if (claim.group == left.name && claim.desktop && !claim.missing_since) desktops.push_back(claim.name);
  }
  if (!desktops.empty())
    call.warn(fmt::format("whoever knows a desktop's password still gets in; only a new container has a new one: {}",
                          some_of(desktops)));
  return {};
}

}  // namespace gpuward::lab
