#include <sys/stat.h>

#include <atomic>
#include <fstream>
#include <random>
#include <thread>

#include "base/files.h"
#include "base/text.h"
#include "codec/fleet_codec.h"
#include "hub_store_rig.h"

// Connections, revisions, members and what operators do.

namespace gpuward::fleet {
namespace {

using Joined = HubWriter::Joined;
using Taken = HubWriter::Taken;

std::vector<std::string> databases() {
  if (std::getenv("GPUWARD_TEST_POSTGRES") == nullptr) return {"sqlite"};
  return {"sqlite", "postgres"};
}
INSTANTIATE_TEST_SUITE_P(On, HubStoreTest, testing::ValuesIn(databases()), [](const auto& each) { return each.param; });

TEST_P(HubStoreTest, ChangesAreWholeAtFirstAndThenOnlyWhatAnyoneHasChanged) {
  write([](HubWriter& writer) {
    EXPECT_TRUE(writer.add_token({"page", Role::operator_, "h1", 5, 9, "gpu*", true}));
    EXPECT_FALSE(writer.add_token({.name = "page"}));
    EXPECT_TRUE(writer.add_token({.name = "old"}));
    EXPECT_TRUE(writer.revoke_token("old"));
    EXPECT_FALSE(writer.revoke_token("old"));
  });
  const Changes first = changes();
  EXPECT_TRUE(first.is_whole);
  ASSERT_EQ(first.tokens.size(), 1);
  const Token& token = first.tokens[0];
  EXPECT_TRUE(token.role == Role::operator_ && token.hash == "h1" && token.created_at == 5 && token.expires_at == 9 &&
              token.nodes == "gpu*" && token.replaces);

  write([](HubWriter& writer) { writer.audit({.who = "ada"}); });
  const Changes none = changes();
  EXPECT_TRUE(none.revision == first.revision && !none.is_whole && none.tokens.empty());

  must(HubStore(address).write([](HubWriter& writer) {
    writer.revoke_token("page");
    EXPECT_TRUE(writer.add_token({.name = "page", .hash = "h2"}));
  }));
  const Changes next = changes();
  EXPECT_TRUE(next.revision == first.revision + 1 && !next.is_whole);
  ASSERT_EQ(next.tokens.size(), 2);
  EXPECT_TRUE(next.tokens[0].is_revoked && !next.tokens[1].is_revoked);
  EXPECT_EQ(must(store->tokens()).at(0).hash, "h2");

  run("UPDATE last_revision SET revision = 0");
  EXPECT_TRUE(changes().is_whole);
}

TEST_P(HubStoreTest, WritersThatStartAtOnceMigrateOnceAndAFollowerMissesNothing) {
  constexpr int kWriters = 4;
  constexpr int kEach = 15;
  std::atomic<int> done = 0;
  std::vector<std::jthread> writers;
  for (int i = 0; i < kWriters; ++i) {
    writers.emplace_back([&, i] {
      HubStore own(address);
      for (int n = 0; n < kEach; ++n) {
        const std::string name = fmt::format("n{}-{}", i, n);
        const auto wrote = own.write([&](HubWriter& writer) { writer.join(name, name, false, 1000); });
        EXPECT_TRUE(wrote) << wrote.error().message;
      }
      ++done;
    });
  }
  std::multiset<std::string> seen;
  for (bool is_last = false; !is_last; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    is_last = done == kWriters;
    for (const Member& member : changes().members) seen.insert(member.name);
  }
  EXPECT_EQ(seen.size(), kWriters * kEach);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), seen.size());
  EXPECT_EQ(changes().revision, kWriters * kEach);
}

TEST_P(HubStoreTest, ANewerSchemaIsRefusedAtTheStartAndWhileRunning) {
  EXPECT_TRUE(changes().is_whole);
  run("UPDATE schema_version SET version = 99");
  for (const auto& refused : {store->write([](HubWriter&) { FAIL(); }), HubStore(address).write([](HubWriter&) {})}) {
    ASSERT_FALSE(refused);
    EXPECT_TRUE(contains(refused.error().message, "schema version 99")) << refused.error().message;
  }
  EXPECT_FALSE(store->is_connected());
}

TEST_P(HubStoreTest, AChangeThatFailsLeavesNothingAndKeepsTheConnection) {
  EXPECT_TRUE(changes().is_whole);
  run("CREATE UNIQUE INDEX one_each ON audit (who)");
  EXPECT_FALSE(store->write([](HubWriter& writer) {
    writer.add_token({.name = "lost"});
    writer.audit({.who = "ada"});
    writer.audit({.who = "ada"});
    writer.add_silence({});
  }));
  EXPECT_TRUE(store->is_connected());
  EXPECT_GT(written([](HubWriter& writer) { return writer.add_silence({}); }), 0);
  const Changes after = changes();
  EXPECT_TRUE(!after.is_whole && after.tokens.empty() && after.silences.size() == 1);

  const auto throws = [](HubWriter& writer) {
    writer.add_token({.name = "lost"});
    throw std::runtime_error("thrown");
  };
  EXPECT_THROW(write(throws), std::runtime_error);
  write([](HubWriter& writer) { EXPECT_TRUE(writer.add_token({.name = "lost"})); });
}

TEST_P(HubStoreTest, JoiningKeepsNamesAndCredentialsApart) {
  write([](HubWriter& writer) {
    EXPECT_EQ(writer.join("a", "1", false, 2), Joined::yes);
    EXPECT_EQ(writer.join("a", "1", false, 2), Joined::already);
    EXPECT_EQ(writer.join("a", "2", false, 2), Joined::name_is_taken);
    EXPECT_EQ(writer.join("b", "1", true, 2), Joined::credential_is_taken);
    EXPECT_EQ(writer.join("b", "2", false, 2), Joined::yes);
    EXPECT_EQ(writer.join("c", "3", false, 2), Joined::fleet_is_full);

    EXPECT_EQ(writer.take({"a", 7}, "2"), Taken::not_a_member);
    EXPECT_EQ(writer.take({"a", 7}, "1"), Taken::yes);
    EXPECT_EQ(writer.take({"a", 7}, "1"), Taken::replayed);
    EXPECT_EQ(writer.join("a", "4", true, 2), Joined::replaced);
    EXPECT_EQ(writer.take({"a", 8}, "1"), Taken::not_a_member);
    EXPECT_EQ(writer.take({"a", 1}, "4"), Taken::yes);

    EXPECT_FALSE(writer.set_standing("c", Standing::revoked));
    EXPECT_TRUE(writer.set_standing("b", Standing::revoked));
    EXPECT_EQ(writer.take({"b", 1}, "2"), Taken::not_a_member);
    EXPECT_EQ(writer.join("b", "5", true, 2), Joined::name_is_revoked);
    EXPECT_EQ(writer.join("c", "2", true, 2), Joined::credential_is_taken);
    EXPECT_TRUE(writer.set_standing("b", Standing::forgotten));
    EXPECT_EQ(writer.join("b", "5", false, 2), Joined::yes);
    EXPECT_TRUE(writer.set_standing("b", Standing::forgotten));
  });
  const Changes whole = changes();
  ASSERT_EQ(whole.members.size(), 1);
  EXPECT_TRUE(whole.members[0].name == "a" && whole.members[0].credential_hash == "4" && whole.members[0].serial == 1);
}

TEST_P(HubStoreTest, AMemberIsRevisedOnlyWhenItsProfileChanges) {
  NodeProfile profile{.driver = "550", .gpus = {gpu_in(1, "GPU-1")}, .incidents = {fault(1)}};
  report("a", profile);
  const Changes first = changes();
  const Member& member = first.members.at(0);
  EXPECT_TRUE(member.profile->driver == "550" && member.profile->incidents.empty() &&
              member.profile_digest == "digest");

  report("a", profile);
  record("a", {{.step = Step{.at = 1}}, {.job = job_part("1", 0, 10)}});
  const std::vector<std::pair<std::string, std::int64_t>> heard = {{"a", 9'000'000'000}, {"a", 5}, {"nobody", 5}};
  write([&](HubWriter& writer) { writer.note_heard(heard); });
  EXPECT_EQ(changes().revision, first.revision);

  profile.driver = "580";
  EXPECT_EQ(must(HubStore(address).changes()).members.at(0).heard_at, 9'000'000'000);
  report("a", profile);
  const Changes next = changes();
  EXPECT_TRUE(next.members.at(0).profile->driver == "580" && next.incidents.empty());
}

TEST_P(HubStoreTest, OnlyItsOwnNodeEndsAnOrderAndOnlyOnce) {
  const auto give = [](HubWriter& writer) { return writer.add_order({.node = "a", .by = "ada", .given_at = 100}); };
  const std::int64_t first = written(give);
  const std::int64_t second = written(give);
  EXPECT_TRUE(first > (unix_time_now() - 3600) * 1000 && second > first);
  record("b", {{.order = OrderResult{first, NodeOutcome::End::failed}}});
  EXPECT_EQ(changes().orders.size(), 2);

  record("a", {{.order = OrderResult{first, NodeOutcome::End::done, "drained"}},
               {.order = OrderResult{first, NodeOutcome::End::failed}}});
  const Order ended = changes().orders.at(0);
  EXPECT_TRUE(ended.id == first && ended.end == NodeOutcome::End::done && ended.detail == "drained" &&
              ended.by == "ada");
  const auto audit = must(store->audit(10, {}));
  ASSERT_EQ(audit.size(), 1);
  EXPECT_TRUE(audit[0].what == "drain-result" && audit[0].detail == "done: drained");
  EXPECT_TRUE(must(store->audit(10, audit[0].id)).empty());

  write([](HubWriter& writer) { writer.expire_orders(100); });
  EXPECT_TRUE(changes().orders.empty());
  write([](HubWriter& writer) { writer.expire_orders(101); });
  EXPECT_EQ(changes().orders.at(0).end, NodeOutcome::End::unknown);
  EXPECT_TRUE(must(HubStore(address).changes()).orders.empty());
  record("a", {{.order = OrderResult{second, NodeOutcome::End::done}}});
  EXPECT_EQ(must(store->orders({.node = "a"})).at(0).end, NodeOutcome::End::done);
}

TEST_P(HubStoreTest, ASilenceEndsOnce) {
  const auto id = written([](HubWriter& writer) {
    return writer.add_silence({.node = "a", .until = unix_time_now() + 3600, .reason = "repair", .by = "ada"});
  });
  EXPECT_EQ(changes().silences.at(0).reason, "repair");
  write([&](HubWriter& writer) { EXPECT_TRUE(writer.end_silence(id) && !writer.end_silence(id)); });
  EXPECT_LE(changes().silences.at(0).until, unix_time_now());
  EXPECT_TRUE(must(HubStore(address).changes()).silences.empty());
}

TEST_P(HubStoreTest, OneHubLeadsForAsLongAsItLives) {
  const auto beat = [&](const std::string& hub, double lease_s) {
    const auto company = written([&](HubWriter& writer) { return writer.heartbeat(hub, Seconds(lease_s)); });
    return std::pair(company.leads, static_cast<int>(company.other_hubs));
  };
  EXPECT_EQ(beat("z", 3600), std::pair(true, 0));
  if (!is_postgres()) return;
  EXPECT_EQ(beat("a", 3600), std::pair(false, 1));
  EXPECT_EQ(beat("z", -1), std::pair(true, 1));
  EXPECT_EQ(beat("a", 3600), std::pair(true, 0));
  EXPECT_EQ(beat("z", 3600), std::pair(false, 1));
  write([](HubWriter& writer) { writer.leave("a"); });
  EXPECT_EQ(beat("z", 3600), std::pair(true, 0));
}

TEST_P(HubStoreTest, PulsesReachTheOtherHubsOnceWhileTheyAreFresh) {
  write([](HubWriter& writer) {
    writer.share("one", std::vector<SharedPulse>(5000, {.node = "a"}));
    writer.share("two", {{.node = "b"}});
  });
  EXPECT_EQ(must(store->pulses_of_others("two")).size(), 5000);
  EXPECT_TRUE(must(store->pulses_of_others("two")).empty());
  run("UPDATE pulses SET at_ms = at_ms - 61000");
  EXPECT_TRUE(must(HubStore(address).pulses_of_others("two")).empty());
  write([](HubWriter& writer) { writer.share("one", {{.node = "c"}}); });
  EXPECT_EQ(must(store->pulses_of_others("two")).at(0).node, "c");
  EXPECT_EQ(run("SELECT count(*) FROM pulses"), 1);
}

TEST_P(HubStoreTest, AnyBytesComeBackAsTheyWereAndNoKeyOrNumberIsTooLarge) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  for (const std::size_t length : {1, 2, 3, 40, 256, 257, 9000}) {
    std::string text(length, '\0');
    for (std::size_t i = 1; i < length; ++i) text[i] = static_cast<char>(i == 1 ? 0x7f : random());
    JobRecord job = job_part(text, -1e18, 1e18);
    job.workload = {job.workload.ref, false, text, text, text, 1'000'000'000'000'000'000, text, text, text};
    job.workload.name_space = job.workload.owner = text;
    job.devices.resize(8, job.devices[0]);
    write([&](HubWriter& writer) {
      writer.add_notice(text, text);
      writer.audit({0, INT64_MAX, text, text, text, text, text});
      writer.add_token({text, Role::viewer, text});
      writer.reconcile(text, std::vector<FleetFinding>{{text + "key", text, {text}, fault(1, text).finding}});
      for (const char* node : {"a", "b"}) {
        take(writer, node,
             NodeProfile{.cluster = text, .gpus = {gpu_in(1, text)}, .incidents = {fault(INT32_MAX, text)}},
             {{.step = Step{.at = 1e300, .cause = text}},
              {.test = TestRun{INT64_MAX, INT64_MIN}},
              {.job = job},
              {.order = OrderResult{INT64_MAX, {}, text}}});
      }
    });
    const auto notices = must(store->notices(text, 10));
    ASSERT_EQ(notices.size(), 1);
    EXPECT_EQ(notices[0].body, text);
    EXPECT_EQ(must(store->audit(1, {})).at(0).detail, text);
    EXPECT_EQ(must(store->tokens()).back().name, text);
    EXPECT_FALSE(must(store->stays_of(text)).empty());
    EXPECT_EQ(must(store->incidents({.node = "a", .limit = -1})).size(), 0);
    const Text user = must(decode<Workload>(encode(job.workload))).user;  // JSON mends broken UTF-8
    const FleetJobList jobs = must(store->jobs({.user = user, .account = user, .limit = INT64_MAX}, {}));
    EXPECT_EQ(jobs.jobs.size(), 1);
    write([&](HubWriter& writer) { writer.remove_notice(notices[0].id); });
    EXPECT_TRUE(must(store->notices(text, 10)).empty());
  }
  EXPECT_EQ(must(store->jobs({.grouping = JobGrouping::user, .offset = INT64_MAX}, {})).group_count, 7);
  EXPECT_EQ(changes().members.size(), 2);
}

TEST_P(HubStoreTest, AConnectionThatHasDiedIsMadeAgainAndTheFileIsPrivate) {
  write([](HubWriter& writer) { writer.add_token({.name = "page"}); });
  EXPECT_TRUE(changes().is_whole);
  if (!is_postgres()) {
    for (const char* name : {"/hub.db", "/hub.db-wal"}) {
      struct stat file {};
      ASSERT_EQ(::stat((address.state_dir + name).c_str(), &file), 0);
      EXPECT_EQ(file.st_mode & 0777, 0600);
    }
    return;
  }
  run("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
      "WHERE datname = current_database() AND application_name = 'gpuward' AND pid <> pg_backend_pid()");
  int runs = 0;
  write([&](HubWriter&) { ++runs; });
  EXPECT_EQ(runs, 1);
  const Changes again = changes();
  EXPECT_TRUE(again.is_whole && again.tokens.size() == 1);
}

TEST_P(HubStoreTest, ADatabaseThatCannotBeUsedIsNamedAndLeftAlone) {
  if (is_postgres()) {
    const std::string rest = address.url->substr(address.url->find('@'));
    for (const std::string& url : {"postgresql://ada:se@cret" + rest, "postgresql://ada:cret/x" + rest,
                                   "postgresql://ada:cret%zz" + rest, "postgresql://nobody:cret" + rest}) {
      const auto failed = HubStore({.url = url}).changes();
      ASSERT_FALSE(failed);
      const std::string& message = failed.error().message;
      EXPECT_TRUE(message.starts_with("PostgreSQL: ") && !contains(message, "cret")) << message;
    }
    return;
  }
  const std::string path = address.state_dir + "/hub.db";
  const std::string damaged(8192, 'x');
  std::filesystem::create_directory(address.state_dir);
  std::ofstream(path) << damaged;
  const auto failed = store->changes();
  ASSERT_FALSE(failed);
  EXPECT_EQ(failed.error().message, path + ": file is not a database");
  EXPECT_FALSE(store->is_connected());
  EXPECT_EQ(must(read_file(path, 1 << 20)), damaged);
}

}  // namespace
}  // namespace gpuward::fleet
