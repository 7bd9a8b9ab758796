#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "store/hub/hub_store.h"
#include "store/hub/sql.h"

namespace gpuward::fleet {

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

// A new database for each test: a folder, or a schema in the database that GPUWARD_TEST_POSTGRES names.
class HubStoreTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    folder = std::filesystem::temp_directory_path() / "gpuward-hub-XXXXXX";
    ASSERT_NE(::mkdtemp(folder.data()), nullptr);
    address.state_dir = folder + "/state";
    if (is_postgres()) {
      const std::string url = std::getenv("GPUWARD_TEST_POSTGRES");
      schema = fmt::format("test_{}", ::getpid());
      address.url = fmt::format("{}{}options=-csearch_path%3D{}", url, url.find('?') < url.size() ? '&' : '?', schema);
      run("CREATE SCHEMA " + schema);
    }
    store = std::make_unique<HubStore>(address);
  }

  void TearDown() override {
    store.reset();
    if (is_postgres()) run("DROP SCHEMA " + schema + " CASCADE");
    std::filesystem::remove_all(folder);
  }

  static bool is_postgres() { return GetParam() == "postgres"; }

  [[nodiscard]] std::unique_ptr<Sql> connect() const {
    return must(address.url ? open_postgres(*address.url) : open_sqlite(address.state_dir));
  }

  Number run(const std::string& statement) const {
    const auto sql = connect();
    const Number number = sql->number(statement);
    if (const auto error = sql->error()) throw std::runtime_error(error->message);
    return number;
  }

  void write(const std::function<void(HubWriter&)>& change) const { must(store->write(change)); }

  // Gives what the change does.
  auto written(auto change) const {
    decltype(change(std::declval<HubWriter&>())) outcome{};
    write([&](HubWriter& writer) { outcome = change(writer); });
    return outcome;
  }

  void write_at(double now, const std::function<void(HubWriter&)>& change) const {
    const auto sql = connect();
    sql->begin(Sql::Purpose::write);
    HubWriter writer(*sql, now);
    change(writer);
    writer.finish();
    sql->commit();
    if (const auto error = sql->error()) throw std::runtime_error(error->message);
  }

  // The node joins, if it has not.
  void take(HubWriter& writer, const std::string& node, std::optional<NodeProfile> profile,
            std::vector<Record> records = {}) {
    if (!serials.contains(node)) writer.join(node, "hash of " + node, false, 100'000);
    const Report sent{node, ++serials[node], {"digest"}, std::move(profile), std::move(records)};
    EXPECT_EQ(writer.take(sent, "hash of " + node), HubWriter::Taken::yes);
  }
  void report(const std::string& node, const NodeProfile& profile) {
    write([&](HubWriter& writer) { take(writer, node, profile); });
  }
  void record(const std::string& node, const std::vector<Record>& records) {
    write([&](HubWriter& writer) { take(writer, node, std::nullopt, records); });
  }

  [[nodiscard]] Changes changes() const { return must(store->changes()); }

  std::string folder;
  std::string schema;
  DatabaseAddress address;
  std::unique_ptr<HubStore> store;
  std::map<std::string, std::int64_t> serials;
};

inline GpuProfile gpu_in(std::uint8_t slot, Text uuid) {
  Text serial = uuid ? Text("serial of " + *uuid) : std::nullopt;
  return {.index = slot, .uuid = std::move(uuid), .pci = PciAddress{0, slot, 0, 0}, .serial = std::move(serial)};
}

inline Incident fault(std::int64_t id, Text uuid = {}) {
  return {.id = id,
          .finding = {.id = "gpu-off-bus",
                      .severity = Severity::critical,
                      .action = Action::reboot,
                      .uuid = std::move(uuid),
                      .summary = "it fell off the bus"},
          .opened_at = 1000 + id};
}

inline Record cleared(Incident incident, std::int64_t at = 5000) {
  incident.cleared_at = at;
  incident.cleared_by = "a reboot";
  return {.incident = std::move(incident)};
}

// On one GPU.
inline JobRecord job_part(const std::string& id, double from, double to, double utilization = 0.5) {
  const double held = to - from;
  DeviceUse use{.held_s = held, .gpu_s = held, .observed_s = held};
  use.idle.add(1 - utilization, held);
  use.totals.utilization.add(utilization, held);
  use.totals.power_w.add(100, held);
  return {.workload = {.ref = {WorkloadKind::slurm, id}, .name = "train", .uid = 1001, .user = "ada"},
          .started_at = from,
          .ended_at = to,
          .devices = {use},
          .accounted_to = to};
}

inline JobRecord running(JobRecord record) {
  record.ended_at.reset();
  return record;
}

}  // namespace gpuward::fleet
