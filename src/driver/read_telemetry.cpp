#include <algorithm>
#include <span>

#include "driver/gpu_readers.h"

namespace gpuward::nvml {
namespace {

constexpr std::string_view kReading = "telemetry";

// As dcgm-exporter spells them, by NVML's number.
constexpr auto kBrands = std::to_array<std::string_view>(
    {"Unknown", "Quadro", "Tesla", "NVS", "Grid", "GeForce", "Titan", "NVIDIA Virtual Applications",
     "NVIDIA Virtual PC", "NVIDIA Virtual Compute Server", "NVIDIA RTX Virtual Workstation", "NVIDIA Cloud Gaming",
     "Quadro RTX", "NVIDIA RTX", "NVIDIA", "GeForce RTX", "Titan RTX"});

Telemetry& telemetry_of(Gpu& gpu) {
  return gpu.telemetry ? *gpu.telemetry : gpu.telemetry.emplace();
}

Number codec_percent(const GpuProbe& probe, Query<unsigned*, unsigned*> query) {
  unsigned percent = 0;
  unsigned period = 0;
  return probe.ask(kReading, query, &percent, &period) == Status::success ? Number(percent) : std::nullopt;
}

}  // namespace

void read_labels(const GpuProbe& health_probe) {
  Gpu unused{.trouble = health_probe.gpu().trouble};
  const GpuProbe probe = health_probe.noting_on(unused);
  Telemetry& telemetry = telemetry_of(health_probe.gpu());
  if (const Number brand = probe.number(kReading, kBrand); brand && brand < std::ssize(kBrands))
    telemetry.brand = kBrands.at(*brand);
  telemetry.inforom_image = probe.text(kReading, kInforomImage);
  telemetry.inforom_oem = probe.text(kReading, kInforomVersion, kInforomOem);
  telemetry.inforom_ecc = probe.text(kReading, kInforomVersion, kInforomEcc);
  telemetry.inforom_power = probe.text(kReading, kInforomVersion, kInforomPower);
  if (const auto licences = probe.get<GridLicences>(kReading, kGridLicences)) {
    const auto listed =
        std::span(licences->features).first(std::min<std::size_t>(licences->count, licences->features.size()));
    telemetry.vgpu_licensed =
        std::ranges::any_of(listed, [](const GridLicences::Feature& feature) { return feature.state != 0; });
  }
}

Telemetry& read_telemetry(const GpuProbe& health_probe) {
  constexpr std::array kViolations{&Telemetry::power_violation_ns,           &Telemetry::thermal_violation_ns,
                                   &Telemetry::sync_boost_violation_ns,      &Telemetry::board_limit_violation_ns,
                                   &Telemetry::low_utilization_violation_ns, &Telemetry::reliability_violation_ns};
  Gpu unused{.trouble = health_probe.gpu().trouble};
  const GpuProbe probe = health_probe.noting_on(unused);
  Telemetry& telemetry = telemetry_of(health_probe.gpu());
  telemetry.energy_mj = probe.counter(kReading, kEnergy);
  telemetry.encoder_percent = codec_percent(probe, kEncoder);
  telemetry.decoder_percent = codec_percent(probe, kDecoder);
  telemetry.fan_percent = probe.number(kReading, kFan);
  telemetry.performance_state = probe.number(kReading, kPerformanceState);

  std::vector<FieldValue> wanted;
  for (unsigned i = 0; i < kViolations.size(); ++i) wanted.push_back({.id = field::kFirstViolationTime + i});
  const auto violations = probe.fields(kReading, std::move(wanted));
  for (std::size_t i = 0; i < kViolations.size(); ++i) telemetry.*kViolations.at(i) = violations[i];

  if (health_probe.gpu().nvlinks.empty()) return telemetry;
  const auto links = probe.fields(kReading, {{.id = field::kLinkKibSent, .scope = kAllLinks},
                                             {.id = field::kLinkKibReceived, .scope = kAllLinks},
                                             {.id = field::kLinkFlitCrcTotal},
                                             {.id = field::kLinkDataCrcTotal}});
  if (links[0] && links[1]) telemetry.nvlink_kib = *links[0] + *links[1];
  telemetry.nvlink_flit_crc_errors = links[2];
  telemetry.nvlink_data_crc_errors = links[3];
  return telemetry;
}

}  // namespace gpuward::nvml
