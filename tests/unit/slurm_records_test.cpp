#include <fmt/core.h>

#include "base/text.h"
#include "property.h"
#include "slurm/records.h"
#include "slurm/why/explain.h"
#include "slurm/why/job_id.h"
#include "slurm/why/read.h"

namespace gpuward::why_job {
namespace {

std::string job_text(std::string_view name, std::string_view comment, bool one_line) {
  return fmt::format(
      "JobId=7 JobName={1}{0}UserId=ana(1) GroupId=lab(1){0}Priority=5 Account=a QOS=q{0}"
      "JobState=PENDING Reason=Priority Dependency=(null){0}Requeue=1 BatchFlag=1{0}RunTime=00:00:00 "
      "TimeLimit=01:00:00{0}"
      "SubmitTime=2026-03-02T09:00:00{0}StartTime=Unknown{0}Partition=p{0}ReqNodeList=(null){0}NumNodes=2-2 "
      "NumCPUs=2{0}"
      "MinCPUsNode=1{0}Features=(null){0}OverSubscribe=OK Licenses=(null){0}Command=run{0}WorkDir=/{0}Comment={2}{0}"
      "StdErr=e{0}StdIn=i{0}StdOut=o{0}TresPerJob=gres/gpu:4\n\n",
      one_line ? " " : "\n   ", name, comment);
}

std::string made_of(const std::vector<std::string>& pieces) {
  return join(*rc::gen::resize(20, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))), "");
}

TEST(SlurmRecords, ANameOrCommentChangesNoOtherField) {
  expect_property([](bool one_line) {
    const std::vector<std::string> pieces{" ",
                                          "\n",
                                          "\n   ",
                                          "=",
                                          "x",
                                          "JobState=RUNNING",
                                          "Reason=None",
                                          "JobId=8",
                                          "NodeName=n1",
                                          "Partition=other",
                                          "TresPerNode=gpu:9",
                                          "Reservation=r",
                                          "{\""};
    std::vector<SlurmRecord> records;
    const std::string text = job_text(made_of(pieces), made_of(pieces), one_line);
    read_slurm_records(text, {[&](const SlurmRecord& record) { records.push_back(record); }});
    RC_ASSERT(records.size() == 1U);
    const SlurmRecord& job = records[0];
    RC_ASSERT(fmt::format("{} {} {} {} {}", job["JobId"], job["JobState"], job["Reason"], job["Partition"],
                          job["TresPerJob"]) == "7 PENDING Priority p gres/gpu:4");
    RC_ASSERT(!job.find("TresPerNode") && !job.find("Reservation"));
  });
}

TEST(SlurmRecords, EveryByteGoesToOneRecordOrToTheRest) {
  expect_property([] {
    const std::string text =
        made_of({"\n", "   ", "JobId=1 ", "NodeName=n ", "State=IDLE", "$ prompt", "QOS=a(1)", "Reason=", "JOBID"});
    std::string seen;
    const auto add = [&](std::string_view part, std::size_t line) {
      RC_ASSERT(line == split(seen, '\n').size());
      seen += part;
    };
    read_slurm_records(text, {[&](const SlurmRecord& record) { add(record.text, record.line); }, add});
    RC_ASSERT(seen == text);
  });
}

TEST(WhyJob, DamagedOutputIsRefusedOrExplained) {
  expect_property([] {
    std::string text = job_text("a", "b", false) +
                       "NodeName=n1\n   CPUTot=4 CPUAlloc=1\n   Gres=gpu:2\n   State=MIXED\n\n" +
                       "PartitionName=p\n   MaxTime=30 Nodes=n[1-2] State=UP\n\nQOS=q(1)\n   GrpTRES=gres/gpu=4(1)\n";
    for (int edit = 0; edit < 4; ++edit) {
      text.replace(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size())), *rc::gen::inRange(0, 9),
                   made_of({"9999999999", "-", ":", "[", ",", "(", "\n", "="}));
    }
    Cluster cluster;
    const auto known = read_output(text, "in", cluster);
    if (!known) RC_ASSERT(known.error().message.starts_with("in:"));
    for (const Job& job : cluster.jobs)
      RC_ASSERT(!explain(cluster, find_jobs(cluster, job.id), cluster.latest).main.summary.empty());
  });
}

TEST(WhyJob, TimesAndSizesReadBackAsTheyAreWritten) {
  expect_property([](std::uint32_t number) {
    RC_ASSERT(parse_minutes(minutes_text(number % 1'000'000)) == Number(number % 1'000'000));
    RC_ASSERT(parse_time(time_text(number)) == Number(number));
  });
  EXPECT_EQ(parse_mib("1.50G"), 1536);
  EXPECT_EQ(parse_minutes("2-12"), 3600);
  EXPECT_EQ(parse_minutes("UNLIMITED"), std::nullopt);
  EXPECT_EQ(count_of(parse_gres("gpu:3090:2(S:0,1),gpu:a100_3g.20gb,shard:8"), "gpu"), 3);
}

}  // namespace
}  // namespace gpuward::why_job
