#include "lab/service/roster.h"

#include <sys/random.h>

#include <stdexcept>

#include "base/text.h"
#include "lab/service/copy_lock.h"
#include "lab/service/folders.h"

namespace gpuward::lab {
namespace {

constexpr std::size_t kMostClaims = 4000;
constexpr std::ptrdiff_t kMostClaimsEach = 200;

// Docker may go on making a container for as long as this after whoever asked for it has died.
constexpr std::int64_t kLongestCreation = 900;

const docker::Listing* listing_of(const Claim& claim, const std::vector<docker::Listing>& listings) {
  const auto found = std::ranges::find_if(listings, [&](const docker::Listing& listing) {
    return claim.id ? listing.id == claim.id : listing.claim == claim.token && listing.name == claim.full_name();
  });
  return found == listings.end() ? nullptr : &*found;
}

// A daemon that is starting, or that is pointed at another disk, must not cost anyone their containers for good.
bool is_lost(const Claim& claim, std::int64_t now) {
  constexpr std::int64_t kKeptSeconds = 30 * 86400;
  return claim.id ? claim.missing_since && now - *claim.missing_since > kKeptSeconds
                  : now - claim.made_at > kLongestCreation;
}

// `known` are the claims from before the list was asked for: a newer one need not be in it. True if anything changed.
bool reconcile(Lab& lab, const std::vector<Claim>& known, const std::vector<docker::Listing>& listings,
               std::int64_t now) {
  bool has_changed = false;
  for (Claim& claim : lab.claims) {
    const auto before = std::ranges::find(known, claim.token, &Claim::token);
    if (before == known.end() || before->id != claim.id) continue;
    const docker::Listing* listing = listing_of(claim, listings);
    const bool is_missing = claim.id && listing == nullptr;
    has_changed = has_changed || (listing != nullptr && !claim.id) || is_missing != claim.missing_since.has_value();
    if (listing != nullptr) claim.id = listing->id;
    claim.missing_since = is_missing ? Number(claim.missing_since.value_or(now)) : std::nullopt;
  }
  return std::erase_if(lab.claims, [&](const Claim& claim) { return is_lost(claim, now); }) > 0 || has_changed;
}

}  // namespace

Ruling<std::vector<Enrolled>> take_roll(Call& call) {
  const auto listings = docker::list_all(call.engine);
  if (!listings) return fail(listings.error());
  const std::vector<Claim> known = call.lab.claims;
  const std::int64_t now = unix_time_now();
  if (reconcile(call.lab, known, *listings, now)) {
    // On a full disk, the caller still gets the right answer.
    if (const auto stored = call.store.change([&](Lab& lab) { return reconcile(lab, known, *listings, now); }); !stored)
      call.settings.journal(stored.error().message);
    for (const Claim& claim : known) {
      const auto kept = std::ranges::find(call.lab.claims, claim.token, &Claim::token);
      if (kept == call.lab.claims.end() || kept->missing_since == now) unpin_folders(call, claim);
    }
  }
  std::vector<Enrolled> roster;
  for (const Claim& claim : call.lab.claims) {
    if (const docker::Listing* listing = listing_of(claim, *listings)) roster.push_back({claim, *listing});
  }
  std::ranges::sort(roster, {}, [](const Enrolled& each) { return each.claim.full_name(); });
  return roster;
}

std::vector<Outsider> find_outsiders(Call& call) {
  docker::Engine engine(call.engine.socket(), Seconds(2), call.engine.api_version());
  std::vector<Outsider> outsiders;
  for (const std::string& id : engine.running_ids().value_or(std::vector<std::string>{})) {
    const auto found = claim_on(call.lab, id) == nullptr ? engine.inspect(id).value_or(std::nullopt) : std::nullopt;
    if (found && found->has_gpus())
      outsiders.push_back({found->name, shares_reached(found->gpu_names, found->gpu_minors, call.gpus_known())});
  }
  return outsiders;
}

Ruling<Inspection> inspect_claimed(Call& call, const Claim& claim) {
  auto found = docker::inspect_reach(call.engine, claim.id.value());
  if (!found) return fail(found.error());
  if (!*found) return fail("Docker no longer has {}", claim.full_name());
  return std::move(**found);
}

Ruling<Target> find_target(Call& call, const std::string& name, Role needed) {
  const auto is_in_doubt = [](const Claim& claim) { return !claim.id || claim.missing_since; };
  auto claim = find_claim(call.lab, call.caller, name, needed);
  if (!claim && std::ranges::any_of(call.lab.claims, is_in_doubt) && take_roll(call))
    claim = find_claim(call.lab, call.caller, name, needed);
  if (!claim) return fail(claim.error());
  call.note_target(**claim);
  auto turn = await_copies(call, **claim);
  if (!turn) return fail(turn.error());
  if (call.request.verb == Verb::copy_in || call.request.verb == Verb::copy_out) call.copy_lock = std::move(*turn);
  // The wait may have been long.
  if (const auto is_member = call.check_still_member((*claim)->group); !is_member) return fail(is_member.error());
  return inspect_claimed(call, **claim).map([&](Inspection found) { return Target{**claim, std::move(found)}; });
}

Ruling<void> add_claim(Lab& lab, const Claim& claim) {
  std::erase_if(lab.claims,
                [&](const Claim& old) { return old.missing_since && old.full_name() == claim.full_name(); });
  if (std::ranges::any_of(lab.claims,
                          [&](const Claim& other) { return other.id && other.full_name() == claim.full_name(); }))
    return fail("{} has a container {} already", claim.group, claim.name);
  const auto is_the_groups = [&](const Claim& other) { return other.group == claim.group && !other.missing_since; };
  if (lab.claims.size() >= kMostClaims || std::ranges::count_if(lab.claims, is_the_groups) >= kMostClaimsEach)
    return refuse(Rule::limit, "a group can have {} containers, and a server {}. The PI can remove some",
                  kMostClaimsEach, kMostClaims);
  lab.claims.push_back(claim);
  return {};
}

Ruling<void> drop_claim(Call& call, const Claim& claim) {
  unpin_folders(call, claim);
  return call.change([&](Lab& lab) -> Ruling<void> {
    std::erase_if(lab.claims, [&](const Claim& each) { return each.token == claim.token; });
    return {};
  });
}

std::string describe(const Call& call, const Claim& claim, const Reach& reach) {
  std::vector<std::string> parts;
  for (const Share& share : claim.shares) parts.push_back(label_of(share, call.gpus_known()));
  if (parts.empty()) parts.emplace_back("no GPU");
  for (const PublishedPort& port : reach.ports)
    parts.push_back(fmt::format("port {} on the host's {}", port.port, *port.host_port));
  return fmt::format("{} in {}, with {}", claim.name, claim.group, join(parts, ", "));
}

// Of 32 signs, none of which looks like another.
std::string random_text(std::size_t length) {
  constexpr std::string_view kSigns = "abcdefghijkmnpqrstuvwxyz23456789";
  std::string text(length, '\0');
  if (::getentropy(text.data(), length) != 0) throw std::runtime_error("the kernel gives no random bytes");
  for (char& sign : text) sign = kSigns[static_cast<unsigned char>(sign) % kSigns.size()];
  return text;
}

}  // namespace gpuward::lab
