#include <algorithm>
#include <map>

#include "base/lists.h"
#include "store/hub/columns.h"
#include "store/hub/tables.h"

// Which GPU has been in which node. A stay `is_claimed` for as long as its node lists the GPU, even if a later claim by
// another node has ended it. That is what keeps two nodes with one UUID from taking it in turns.

namespace gpuward::fleet {
namespace {

constexpr std::int64_t kMostStaysOfANode = 2000;
constexpr std::int64_t kMostStaysShown = 200;
constexpr std::int64_t kMostTravellers = 1000;
constexpr std::int64_t kMostFaultsShown = 100;
constexpr std::int64_t kSilenceThatYieldsS = 900;

// By the key of their UUID.
std::map<std::string, const GpuProfile*> named_gpus(const NodeProfile& profile) {
  std::map<std::string, const GpuProfile*> gpus;
  for (const GpuProfile& gpu : profile.gpus) {
    if (gpu.uuid && !gpu.uuid->empty() && gpus.size() < kMostReportedGpus) gpus.emplace(as_key(*gpu.uuid), &gpu);
  }
  return gpus;
}

GpuProfile gpu_of(const Claim& claim) {
  return decode<GpuProfile>(claim.gpu).value_or(GpuProfile{});
}

Text pci_of(const GpuProfile& gpu) {
  return gpu.pci ? Text(gpu.pci->text()) : std::nullopt;
}

// For a GPU whose UUID the profile lacks.
bool is_only_unreadable(const GpuProfile& was, const NodeProfile& profile) {
  if (profile.gpus.empty()) return profile.verdict != Verdict::healthy;  // as without a driver
  for (const GpuProfile& gpu : profile.gpus) {
    const bool is_in_its_place = was.pci && gpu.pci ? was.pci == gpu.pci : was.index && was.index == gpu.index;
    if (is_in_its_place) return !gpu.uuid || gpu.uuid->empty();
  }
  return std::ranges::any_of(profile.incidents, [&](const Incident& incident) {
    return incident.finding.uuid == was.uuid || (was.pci && incident.finding.pci == was.pci);
  });
}

void update(Sql& sql, const Claim& claim, GpuProfile gpu) {
  if (encode(gpu) == claim.gpu) return;
  const GpuProfile was = gpu_of(claim);
  for (const auto label : {&GpuProfile::name, &GpuProfile::serial, &GpuProfile::vbios}) {
    if (!(gpu.*label)) gpu.*label = was.*label;
  }
  if (!gpu.pci) gpu.pci = was.pci;
  if (!gpu.memory_mib) gpu.memory_mib = was.memory_mib;
  sql.send("UPDATE stays SET serial = ?2, pci = ?3, gpu = ?4 WHERE id = ?1 AND gpu <> ?4",
           {claim.id, optional_key(gpu.serial), pci_of(gpu), encode(gpu)});
}

void insert(Sql& sql, const std::string& node, std::span<const GpuProfile* const> gpus, std::int64_t now) {
  std::string statement = "INSERT INTO stays (node, arrived_at, uuid, serial, pci, gpu) VALUES ";
  Sql::Values values = {node, now};
  for (const GpuProfile* gpu : gpus) {
    statement += fmt::format("{}(?1, ?2, {})", values.size() > 2 ? ", " : "", placeholders(values.size() + 1, 4));
    append(values, {optional_key(gpu->uuid), optional_key(gpu->serial), pci_of(*gpu), encode(*gpu)});
  }
  sql.send(statement, std::move(values));
}

void trim(Sql& sql, const std::string& node) {
  sql.send(R"(
    DELETE FROM stays WHERE node = ?1 AND is_claimed = 0
      AND id <= (SELECT id FROM stays WHERE node = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2))",
           {node, kMostStaysOfANode});
}

void select_stays(Sql& sql, std::string_view where, Sql::Values values, std::vector<Stay>& stays) {
  sql.send(fmt::format("SELECT node, gpu, arrived_at, left_at FROM stays WHERE {}", where), std::move(values),
           [&stays](const Sql::Row& row) {
             stays.push_back({row.string(0), decoded<GpuProfile>(row, 1), row.integer(2), row.number(3)});
           });
}

}  // namespace

void select_claims(Sql& sql, const std::string& node, const NodeProfile& profile, std::vector<Claim>& claims) {
  const auto add = [&claims](const Sql::Row& row) {
    claims.push_back({row.integer(0), row.string(1), row.string(2), row.string(3), !row.number(4), row.number(5)});
  };
  sql.send("SELECT id, uuid, node, gpu, left_at, NULL FROM stays WHERE node = ?1 AND is_claimed = 1", {node}, add);
  Sql::Values values = {node};
  for (const auto& [uuid, gpu] : named_gpus(profile)) values.emplace_back(uuid);
  if (values.size() == 1) return;
  sql.send(fmt::format("SELECT id, uuid, node, '', left_at, (SELECT heard_at FROM members WHERE name = node) "
                       "FROM stays WHERE uuid IN ({}) AND left_at IS NULL AND node <> ?1",
                       placeholders(2, values.size() - 1)),
           values, add);
}

void store_stays(Sql& sql, const std::string& node, const NodeProfile& profile, std::span<const Claim> claims,
                 std::int64_t now) {
  const auto listed = named_gpus(profile);
  std::map<std::string_view, const Claim*> own;
  std::map<std::string_view, const Claim*> others;
  for (const Claim& claim : claims) (claim.node == node ? own : others)[claim.uuid] = &claim;

  bool has_given_up = false;
  const auto give_up = [&](const Claim& claim) {
    sql.send("UPDATE stays SET left_at = coalesce(left_at, ?2), is_claimed = 0 WHERE id = ?1", {claim.id, now});
    has_given_up = true;
  };
  for (const Claim& claim : claims) {
    if (claim.node != node || listed.contains(claim.uuid)) continue;
    if (!is_only_unreadable(gpu_of(claim), profile)) give_up(claim);
  }
  std::vector<const GpuProfile*> arrivals;
  for (const auto& [uuid, gpu] : listed) {
    const Claim* mine = own[uuid];
    const Claim* rival = others[uuid];
    if (mine != nullptr && mine->is_open) {
      update(sql, *mine, *gpu);
      continue;
    }
    if (mine != nullptr && rival != nullptr && rival->node_heard_at > now - kSilenceThatYieldsS) continue;
    if (mine != nullptr) give_up(*mine);
    if (rival != nullptr) sql.send("UPDATE stays SET left_at = ?2 WHERE id = ?1", {rival->id, now});
    arrivals.push_back(gpu);
  }
  if (has_given_up) trim(sql, node);
  if (arrivals.empty()) return;
  std::ranges::sort(arrivals);  // as in the profile
  insert(sql, node, arrivals, now);
}

void end_stays(Sql& sql, const std::string& node, std::int64_t now) {
  sql.send("UPDATE stays SET left_at = coalesce(left_at, ?2), is_claimed = 0 WHERE node = ?1 AND is_claimed = 1",
           {node, now});
}

std::vector<Stay> find_stays_in(Sql& sql, const std::string& node) {
  std::vector<Stay> stays;
  select_stays(sql, "node = ?1 ORDER BY left_at DESC NULLS FIRST, id LIMIT ?2", {node, kMostStaysShown}, stays);
  sql.wait();
  return stays;
}

std::vector<Stay> find_stays_of(Sql& sql, const std::string& uuid_prefix_or_serial) {
  const std::string key = as_key(uuid_prefix_or_serial);
  std::vector<Stay> stays;
  // By way of the UUID, because the serial number may not have been readable in every stay.
  select_stays(sql, R"(uuid IN (
      SELECT uuid FROM (SELECT uuid FROM stays WHERE uuid >= ?1 AND uuid < ?2 ORDER BY uuid LIMIT ?3) AS begun
      UNION SELECT uuid FROM stays WHERE serial = ?1)
    ORDER BY id DESC LIMIT ?3)",
               {key, key + '\xff', kMostStaysShown}, stays);
  sql.wait();
  return stays;
}

std::vector<Traveller> find_travellers(Sql& sql, std::int64_t since) {
  std::vector<Stay> stays;
  select_stays(sql, R"(left_at IS NULL AND uuid IN (
      SELECT gpu FROM incidents WHERE is_fault = 1 AND opened_at >= ?1 GROUP BY gpu HAVING min(node) <> max(node))
    ORDER BY uuid LIMIT ?2)",
               {since, kMostTravellers}, stays);
  sql.wait();
  std::vector<Traveller> travellers;
  for (Stay& stay : stays) travellers.push_back({std::move(stay)});
  for (Traveller& traveller : travellers) {
    // The latest of every node come first, so that a long run of faults in one hides no other.
    select_incidents(sql, R"(id IN (
        SELECT id FROM (
          SELECT id, row_number() OVER (PARTITION BY node ORDER BY id DESC) AS nth FROM incidents
          WHERE is_fault = 1 AND gpu = ?1 AND opened_at >= ?2) AS ranked
        ORDER BY nth, id DESC LIMIT ?3)
      ORDER BY opened_at, id)",
                     {optional_key(traveller.stay.gpu.uuid), since, kMostFaultsShown}, traveller.faults);
  }
  sql.wait();
  return travellers;
}

}  // namespace gpuward::fleet
