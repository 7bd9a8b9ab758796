#include "formats/scrape_fields.h"

#include <algorithm>
#include <initializer_list>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

using enum ScrapeField;

// clang-format off
constexpr auto kNames = std::to_array<ScrapeName>({
  {"DEV_GPU_UTIL", utilization, 0.01},
  {"DEV_MEM_COPY_UTIL", memory_utilization, 0.01},
  {"DEV_FB_USED", memory_used},
  {"DEV_SM_CLOCK", sm_clock},
  {"DEV_MEM_CLOCK", memory_clock},
  {"DEV_POWER_USAGE", power},
  {"DEV_ENFORCED_POWER_LIMIT", power_limit},
  {"DEV_POWER_MGMT_LIMIT", requested_power_limit},
  {"DEV_GPU_TEMP", temperature},
  {"DEV_NVLINK_BANDWIDTH_TOTAL", nvlink, 1024e3},  // declared a counter, but thousands of KiB a second
  {"DEV_CLOCK_THROTTLE_REASONS", clock_reasons},
  {"DEV_CLOCKS_EVENT_REASONS", clock_reasons},
  {"DEV_TOTAL_ENERGY_CONSUMPTION", energy},
  {"PROF_GR_ENGINE_ACTIVE", graphics},
  {"PROF_SM_ACTIVE", sm},
  {"PROF_PIPE_TENSOR_ACTIVE", tensor},
  {"PROF_DRAM_ACTIVE", dram},
  {"PROF_NVLINK_TX_BYTES", nvlink_sent},
  {"PROF_NVLINK_RX_BYTES", nvlink_received},
  {"PROF_PCIE_TX_BYTES", pcie_sent},
  {"PROF_PCIE_RX_BYTES", pcie_received},

  // DCGM 4.6 and 4.7.
  {"DEV_GPU_UTIL_RATIO", utilization},
  {"DEV_MEMORY_UTIL_RATIO", memory_utilization},
  {"DEV_FB_USED_BYTES", memory_used, 1.0 / (1 << 20)},
  {"DEV_SM_CLOCK_HERTZ", sm_clock, 1e-6},
  {"DEV_MEMORY_CLOCK_HERTZ", memory_clock, 1e-6},
  {"DEV_BOARD_POWER_WATTS", power},
  {"DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS", power_limit},
  {"DEV_BOARD_POWER_LIMIT_REQUESTED_WATTS", requested_power_limit},
  {"DEV_GPU_TEMP_CELSIUS", temperature},
  {"DEV_NVLINK_THROUGHPUT_TOTAL", nvlink, 1024e3},
  {"DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND", nvlink},
  {"DEV_GPU_ENERGY_JOULES_TOTAL", energy},
  {"PROF_GR_ENGINE_UTIL_RATIO", graphics},
  {"PROF_SM_UTIL_RATIO", sm},
  {"PROF_TENSOR_UTIL_RATIO", tensor},
  {"PROF_DRAM_UTIL_RATIO", dram},
  {"PROF_NVLINK_TX_BYTES_PER_SECOND", nvlink_sent},
  {"PROF_NVLINK_RX_BYTES_PER_SECOND", nvlink_received},
  {"PROF_PCIE_TX_BYTES_PER_SECOND", pcie_sent},
  {"PROF_PCIE_RX_BYTES_PER_SECOND", pcie_received},

  // dcgm-exporter 1.x.
  {"dcgm_gpu_utilization", utilization, 0.01},
  {"dcgm_mem_copy_utilization", memory_utilization, 0.01},
  {"dcgm_fb_used", memory_used},
  {"dcgm_sm_clock", sm_clock},
  {"dcgm_memory_clock", memory_clock},
  {"dcgm_power_usage", power},
  {"dcgm_gpu_temp", temperature},
  {"dcgm_total_energy_consumption", energy},
});
// clang-format on

Reading narrowed(Decimal value) {
  return value ? Reading(static_cast<float>(*value)) : std::nullopt;
}

Text first_label(const MetricLine& metric, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (Text text = metric.label(name)) return text;
  }
  return std::nullopt;
}

// In Kubernetes, labels that should name the node or the workload often name the exporter's own pod.
bool is_exporter(const Text& name) {
  return name && contains(*name, "dcgm-exporter");
}

std::string host_of(const MetricLine& metric) {
  const Text own = first_label(metric, {"exported_Hostname", "exported_hostname", "Hostname", "hostname"});
  if (own && own != "localhost" && !is_exporter(own)) return *own;
  if (const Text node = first_label(metric, {"kubernetes_node", "node", "nodename", "host"})) return *node;
  std::string target = first_label(metric, {"exported_instance", "instance"}).value_or("");
  if (const std::size_t colon = target.rfind(':'); colon != std::string::npos && !target.ends_with(']'))
    target.resize(colon);
  if (!target.empty() && target != "localhost" && target != "127.0.0.1") return target;
  return is_exporter(own) ? *own : "";
}

// The suffixes that Kubernetes makes up have no vowels.
bool is_made_up(std::string_view word) {
  return word.size() >= 5 && word.size() <= 10 && word.find_first_of("aeiou013") == std::string_view::npos;
}

bool is_ordinal(std::string_view word) {
  return word.size() <= 4 && std::ranges::all_of(word, is_digit);
}

}  // namespace

std::string_view workload_of_pod(std::string_view pod) {
  const auto drop_last_word_if = [&pod](const auto& applies) {
    const std::size_t dash = pod.rfind('-');
    const bool drops = dash != std::string_view::npos && dash > 0 && applies(pod.substr(dash + 1));
    if (drops) pod = pod.substr(0, dash);
    return drops;
  };
  if (!drop_last_word_if(is_ordinal) && drop_last_word_if(is_made_up)) drop_last_word_if(is_made_up);
  drop_last_word_if([](std::string_view word) { return holds(std::array{"worker", "master", "chief"}, word); });
  return pod;
}

const ScrapeName* find_scrape_name(std::string_view name) {
  if (!take(name, "DCGM_FI_") && !name.starts_with("dcgm_")) return nullptr;
  const auto* found = std::ranges::find(kNames, name, &ScrapeName::name);
  return found == kNames.end() ? nullptr : found;
}

PeerSample ScrapeValues::sample(Decimal at) const {
  const ScrapeValues& of = *this;
  const auto either = [&](ScrapeField best, ScrapeField other) { return narrowed(of[best] ? of[best] : of[other]); };
  // One direction alone counts twice, so that it compares with a GPU that has both.
  const auto sum = [&](ScrapeField a, ScrapeField b) {
    return either(a, b) ? Reading(*either(a, b) + *either(b, a)) : std::nullopt;
  };
  const Reading profiled = sum(nvlink_sent, nvlink_received);
  return {.at = at,
          .utilization = either(utilization, graphics),
          .sm_activity = narrowed(of[sm]),
          .tensor_activity = narrowed(of[tensor]),
          .dram_activity = either(dram, memory_utilization),
          .memory_mib = narrowed(of[memory_used]),
          .sm_clock_mhz = narrowed(of[sm_clock]),
          .memory_clock_mhz = narrowed(of[memory_clock]),
          .power_w = narrowed(of[power]),
          .power_limit_w = either(power_limit, requested_power_limit),
          .temperature_c = narrowed(of[temperature]),
          .nvlink_bytes_per_s = profiled > 0 || !of[nvlink] ? profiled : narrowed(of[nvlink]),
          .pcie_bytes_per_s = sum(pcie_sent, pcie_received),
          .clock_reasons = of[clock_reasons] ? Number(static_cast<std::int64_t>(*of[clock_reasons])) : std::nullopt};
}

std::optional<PeerGpu> scraped_gpu(const MetricLine& metric) {
  if (first_label(metric, {"nvlink", "nvswitch", "cpu"})) return std::nullopt;
  return PeerGpu{.node = host_of(metric),
                 .index = parse_integer(metric.label("gpu").value_or("")),
                 .uuid = parse_uuid(first_label(metric, {"UUID", "uuid"}).value_or("")),
                 .pci = parse_pci_address(metric.label("pci_bus_id").value_or("")),
                 .model = metric.label("modelName"),
                 .is_divided = first_label(metric, {"GPU_I_ID", "GPU_I_PROFILE"}).has_value()};
}

Text scraped_job(const MetricLine& metric) {
  if (Text job = first_label(metric, {"hpc_job", "exported_hpc_job"})) return job;
  const Text pod = first_label(metric, {"exported_pod", "pod_name", "pod"});
  if (!pod || is_exporter(pod) || contains(*pod, "gpuward")) return std::nullopt;
  const Text space = first_label(metric, {"exported_namespace", "pod_namespace", "namespace"});
  return (space ? *space + '/' : "").append(workload_of_pod(*pod));
}

}  // namespace gpuward
