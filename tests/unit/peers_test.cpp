#include <algorithm>

#include "base/text.h"
#include "codec/peer_codec.h"
#include "formats/metric_line.h"
#include "peers_simulation.h"
#include "property.h"
#include "sources/node_names.h"
#include "sources/peer_files.h"
#include "usage/peers/compare.h"
#include "usage/peers/window.h"
#include "views/peers_views.h"

namespace gpuward {
namespace {

PeerInput read(std::string_view bytes) {
  MemorySource source(bytes);
  return read_peer_stream(source, "input");
}

// Each series once for each job, as dcgm-exporter has it.
std::string scrape(int gpus, int jobs, int clock_mhz, const std::string& stamp = "") {
  std::string text;
  for (const auto& [field, value] : {std::pair("SM_CLOCK", clock_mhz), {"GPU_UTIL", 99}, {"POWER_USAGE", 500}}) {
    text += fmt::format("# TYPE DCGM_FI_DEV_{} gauge\n", field);
    for (int gpu = 0; gpu < gpus; ++gpu) {
      for (int job = 0; job < jobs; ++job)
        text += fmt::format("DCGM_FI_DEV_{}{{gpu=\"{}\",Hostname=\"n\",hpc_job=\"{}\"}} {}{}\n", field, gpu, job, value,
                            stamp);
    }
  }
  return text;
}

TEST(ScrapeProperties, ALabelOfAnyBytesIsReadBack) {
  expect_property([] {
    const auto text = *rc::gen::nonEmpty<std::string>();
    const std::string escaped = replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
    const std::string line = fmt::format(R"(name{{a="{}",b="}}"}} 1.5e3 1784016000000)", escaped);
    const auto metric = parse_metric_line(line);
    RC_ASSERT(metric.has_value());
    RC_ASSERT(metric->label("a").value() == text.substr(0, 256));
    RC_ASSERT(metric->value == 1500);
    RC_ASSERT(metric->at.value() == 1784016000);
  });
}

TEST(ScrapeProperties, EachScrapeIsOneSampleOfEachGpu) {
  expect_property([] {
    const int gpus = *rc::gen::inRange(1, 9);
    const int jobs = *rc::gen::inRange(1, 4);
    const int rounds = *rc::gen::inRange(1, 8);
    const bool is_dated = *rc::gen::arbitrary<bool>();
    std::string text;
    for (int round = 0; round < rounds; ++round)
      text += scrape(gpus, jobs, 1000 + round, is_dated ? fmt::format(" {}", 1784016000 + round) : "");
    const PeerInput input = read(text);
    RC_ASSERT(input.unreadable.empty());
    RC_ASSERT(std::ssize(input.gpus) == gpus);
    for (const PeerGpu& gpu : input.gpus) {
      RC_ASSERT(gpu.stints.size() == 1U);
      RC_ASSERT(std::ssize(gpu.stints[0].samples) == rounds);
      RC_ASSERT(gpu.stints[0].samples.back().sm_clock_mhz.value() == static_cast<float>(999 + rounds));
    }
  });
}

TEST(ScrapeProperties, DamagedInputIsReadOrRefusedAndPrintsSafely) {
  expect_property([] {
    std::string text = scrape(5, 1, 1980) + scrape(5, 1, 1965);
    const auto anywhere = [&] { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size())); };
    for (int i = *rc::gen::inRange(0, 8); i > 0; --i) text.insert(anywhere(), *rc::gen::arbitrary<std::string>());
    text.resize(anywhere());
    PeerInput input = read(text);
    RC_ASSERT(!input.gpus.empty() || !input.unreadable.empty());
    PeerReport report = compare_peers(input.gpus);
    report.unreadable = std::move(input.unreadable);
    const std::string output = render_peers_text(report, {}) + render_peers_json(report);
    RC_ASSERT(std::ranges::none_of(output, [](unsigned char c) { return c < ' ' && c != '\n'; }));
  });
}

TEST(PeerProperties, TheOrderOfTheGpusChangesNoFinding) {
  expect_property([] {
    auto gpus =
        simulation::Cluster({.seed = *rc::gen::arbitrary<std::uint64_t>(), .nodes = 5, .samples = 5, .slow_node = 1})
            .run();
    const auto summaries = [&] {
      std::vector<std::string> all;
      for (const PeerFinding& each : compare_peers(gpus).findings) all.push_back(each.finding.summary.substr(0, 16));
      return all;
    };
    const auto before = summaries();
    std::ranges::reverse(gpus);
    RC_ASSERT(summaries() == before);
  });
}

TEST(NodeNames, ComeFromTheFileThenItsFolderThenItsPath) {
  EXPECT_EQ(
      name_nodes_by_path({{"a/smi-gpu07.csv.gz"},
                          {"a/10.0.0.8.prom"},
                          {"n1/nvidia-smi.txt"},
                          {"n2/load.csv"},
                          {"n3/load.csv"},
                          {"x/1.csv"},
                          {"x/2.csv"},
                          {"stdin"},
                          {"stdin"}}),
      (std::vector<std::string>{"gpu07", "10.0.0.8", "n1", "n2", "n3", "x/1.csv", "x/2.csv", "stdin#1", "stdin#2"}));
}

TEST(NodeNames, LeaveOutTimesAndWhatANodesFilesDoNotShare) {
  EXPECT_EQ(name_nodes_by_path({{"a1_2026-07-14_08-30.csv"},
                                {"2026-07-14T08:30:00Z-a2.csv"},
                                {"a3_08:30.csv"},
                                {"20260714_10.0.0.8.prom"},
                                {"a-5-010.csv", "a-5-011.csv"},
                                {"1-a6.csv", "2-a6.csv"},
                                {"gpu-t4-01.csv"}}),
            (std::vector<std::string>{"a1", "a2", "a3", "10.0.0.8", "a-5", "a6", "gpu-t4-01"}));
}

const std::vector<Gpu>& one_gpu() {
  static const std::vector<Gpu> gpus{
      {.source = "NVML", .index = 0, .uuid = "GPU-a", .utilization_percent = 90, .power_w = 400}};
  return gpus;
}

TEST(PeerWindow, CoversTenMinutesInFewSamplesAtAnyInterval) {
  for (const double interval : {0.1, 1.0, 30.0}) {
    PeerWindow window;
    for (int round = 0; round * interval < 2000; ++round) {
      const double now = round * interval;
      window.add(one_gpu(), {}, now);
      if (round % 50 != 0) continue;
      const auto samples = window.recent(now).at(0).stints.at(0).samples;
      ASSERT_LE(samples.size(), PeerWindow::kMostSamples);
      ASSERT_GE(std::ssize(samples), std::min(round + 1, 20));
      ASSERT_NEAR(now - *samples.front().at, std::min(now, 600.0), 30);
    }
    EXPECT_TRUE(window.recent(2601).empty());
  }
}

TEST(PeerWindow, StartsAfreshForANewJobAndSurvivesTheSocket) {
  PeerWindow window;
  for (int second = 0; second < 10; ++second) window.add(one_gpu(), {{"GPU-a", second < 7 ? "1" : "2"}}, second);
  const Stint sent = window.recent(10).at(0).stints.at(0);
  EXPECT_EQ(sent.job, "2");
  EXPECT_EQ(sent.samples.size(), 3U);
  EXPECT_EQ(decode_peers(encode_peers(window.recent(10))).value().at(0).stints.at(0).samples, sent.samples);
}

TEST(PeerWindow, AYoungOneHasTooFewSamples) {
  const auto gpus = simulation::Cluster({.nodes = 1, .samples = 1, .slow_rank = 3}).run();
  const PeerReport report = compare_peers(gpus, {.more_samples_come = true});
  EXPECT_EQ(report.verdict(), Verdict::unknown);
  EXPECT_EQ(report.unchecked.at(0).what, "samples");
}

}  // namespace
}  // namespace gpuward
