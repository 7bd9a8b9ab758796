#pragma once

#include <array>
#include <string_view>

#include "formats/metric_line.h"
#include "model/peers.h"

// What dcgm-exporter's names and labels mean, in all their spellings.

namespace gpuward {

enum class ScrapeField {
  utilization,
  graphics,
  sm,
  tensor,
  dram,
  memory_utilization,
  memory_used,
  sm_clock,
  memory_clock,
  power,
  power_limit,
  requested_power_limit,
  temperature,
  nvlink,
  nvlink_sent,
  nvlink_received,
  pcie_sent,
  pcie_received,
  clock_reasons,
  energy,
};

struct ScrapeName {
  std::string_view name;
  ScrapeField field;
  double factor = 1;  // to the unit of a PeerSample
};

// Null for a field that is not compared.
const ScrapeName* find_scrape_name(std::string_view name);

// One GPU's values in one scrape.
struct ScrapeValues {
  std::array<Decimal, static_cast<std::size_t>(ScrapeField::energy) + 1> values;

  Decimal& operator[](ScrapeField field) { return values.at(static_cast<std::size_t>(field)); }
  const Decimal& operator[](ScrapeField field) const { return values.at(static_cast<std::size_t>(field)); }
  bool operator==(const ScrapeValues&) const = default;

  [[nodiscard]] PeerSample sample(Decimal at) const;
};

// Its node is empty if no label names one. Nothing for the series of a link, a switch or a CPU.
std::optional<PeerGpu> scraped_gpu(const MetricLine& metric);

// "llama-worker-3" gives "llama", and "triton-f7cb5d77-95xcf" gives "triton". "sweep-7-0" and "sweep-7-95xcf"
// keep their 7, which may be all that tells one workload from the next.
std::string_view workload_of_pod(std::string_view pod);

// The Slurm job, else what the pods of one workload have in common.
Text scraped_job(const MetricLine& metric);

}  // namespace gpuward
