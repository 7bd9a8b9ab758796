#include "demo/hardware.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "demo/clock.h"

namespace gpuward::demo {
namespace {

constexpr std::array<std::uint8_t, kGpusPerNode> kBuses{0x18, 0x2a, 0x3a, 0x5d, 0x9a, 0xab, 0xba, 0xdb};
constexpr std::int64_t kSwitches = 4;

PciAddress switch_address(std::int64_t index) {
  return {.bus = static_cast<std::uint8_t>(5 + index % kSwitches)};
}

std::string make_uuid(Dice& dice) {
  std::string uuid = fmt::format("{:016x}", dice.bits());
  uuid += fmt::format("{:016x}", dice.bits());
  for (const std::size_t place : {20U, 16U, 12U, 8U}) uuid.insert(place, "-");
  return "GPU-" + uuid;
}

Gpu make_gpu(std::size_t index, const GpuModel& model, Dice& dice) {
  Gpu gpu{.source = "NVML",
          .index = static_cast<std::int64_t>(index),
          .uuid = make_uuid(dice),
          .pci = PciAddress{.bus = kBuses.at(index)},
          .name = std::string(model.name),
          .serial = fmt::format("165{:010}", dice.below(10'000'000'000)),
          .vbios = std::string(model.vbios),
          .recovery = Recovery::none,
          .persistence = true,
          .memory_total_mib = model.memory_mib,
          .slowdown_temperature_c = 92,
          .power_limit_w = model.power_limit_w,
          .default_power_limit_w = model.power_limit_w,
          .max_sm_clock_mhz = model.sm_clock_mhz,
          .memory_clock_mhz = model.memory_clock_mhz,
          .ecc_enabled = true,
          .corrected_volatile = 0,
          .uncorrected_volatile = 0,
          .corrected_aggregate = 0,
          .uncorrected_aggregate = 0,
          .rows_remapped_corrected = 0,
          .rows_remapped_uncorrected = 0,
          .remap_pending = false,
          .remap_failed = false,
          .pcie_generation = model.pcie_generation,
          .pcie_max_generation = model.pcie_generation,
          .pcie_width = 16,
          .pcie_max_width = 16,
          .telemetry = Telemetry{.energy_mj = 0}};
  if (model.nvlinks == 0) return gpu;
  gpu.mig_enabled = false;
  gpu.nvlink_states_known = true;
  for (std::int64_t link = 0; link < model.nvlinks; ++link)
    gpu.nvlinks.push_back({link, true, switch_address(link), true, 0, 0, 0});
  return gpu;
}

}  // namespace

Hardware::Hardware(std::string host, const GpuModel& model)
    : host_(std::move(host)),
      model_(&model),
      dice_(host_),
      steady_(-kPast),
      booted_at_(steady_ - dice_.between(kDay, 30 * kDay)) {
  for (std::size_t index = 0; index < kGpusPerNode; ++index)
    boards.push_back({make_gpu(index, model, dice_), dice_.around(1, 0.015), dice_.between(-2, 2)});
}

void Hardware::run(double steady, std::span<const Demand> demands) {
  const double seconds = steady - std::exchange(steady_, steady);
  for (std::size_t i = 0; i < boards.size(); ++i) {
    Gpu& gpu = boards[i].gpu;
    take_readings(boards[i], demands[i]);
    count_errors(boards[i], seconds);
    *gpu.telemetry->energy_mj += std::llround(*gpu.power_w * seconds * 1000);
  }
}

void Hardware::take_readings(Board& board, const Demand& demand) {
  const Load& load = demand.load;
  const auto vary = [&](double share) { return std::min(dice_.around(share, 0.02), 1.0); };
  const bool is_busy = load.utilization > 0;
  const bool is_throttled = is_busy && board.is_overheating;
  const double pace = is_throttled ? dice_.around(0.74, 0.03) : 1;
  const double effort = 0.1 + 0.15 * load.utilization + 0.4 * load.sm + 0.25 * load.tensor;
  const double power = vary(effort * board.power_factor * pace);
  const double temperature = is_throttled ? 87 : 27 + 50 * effort + board.cooling_c;

  Gpu& gpu = board.gpu;
  gpu.utilization_percent = std::llround(100 * vary(load.utilization));
  gpu.memory_used_mib = std::llround(load.memory * static_cast<double>(model_->memory_mib));
  gpu.power_w = power * model_->power_limit_w;
  gpu.temperature_c = std::llround(temperature + dice_.between(-1, 1));
  gpu.sm_clock_mhz = is_busy ? std::llround(pace * static_cast<double>(model_->sm_clock_mhz)) : 345;
  gpu.clock_reasons = is_throttled ? clock_reason::kSoftwareThermal : is_busy ? 0 : clock_reason::kIdle;
  gpu.processes.clear();
  if (demand.pid) gpu.processes.push_back({*demand.pid, "python3", gpu.memory_used_mib});

  Activity& activity = gpu.telemetry->activity;
  activity = {.sm = vary(load.sm), .tensor = vary(load.tensor), .dram = vary(0.55 * load.sm)};
  activity.pcie_tx_bytes_per_s = activity.pcie_rx_bytes_per_s = dice_.around(load.utilization * 1.5e9, 0.1);
  if (model_->nvlinks > 0)
    activity.nvlink_tx_bytes_per_s = activity.nvlink_rx_bytes_per_s = dice_.around(load.nvlink_gb_per_s * 5e8, 0.04);
}

void Hardware::count_errors(Board& board, double seconds) {
  constexpr std::size_t kBadLink = 7;
  const auto whole = [&](double expected) { return static_cast<std::int64_t>(expected + dice_.between(0, 1)); };
  Gpu& gpu = board.gpu;
  const std::int64_t corrected = whole(board.corrected_errors_per_day * seconds / kDay);
  *gpu.corrected_volatile += corrected;
  *gpu.corrected_aggregate += corrected;
  if (gpu.nvlinks.size() <= kBadLink) return;
  const double errors = board.nvlink_errors_per_minute * seconds / kMinute;
  *gpu.nvlinks[kBadLink].crc_errors += whole(errors);
  *gpu.nvlinks[kBadLink].replays += whole(errors / 8);
}

Snapshot Hardware::snapshot() const {
  Snapshot node{.host = host_,
                .uptime = uptime(),
                .driver_access = DriverAccess{.evidence = {"NVML"}},
                .driver_version = driver,
                .gpu_count = std::ssize(boards),
                .bus = std::vector<BusDevice>{}};
  const auto add_to_bus = [&](const PciAddress& pci, BusDevice::Kind kind) {
    node.bus->push_back({.source = "/sys/bus/pci/devices", .pci = pci, .kind = kind, .driver = "nvidia"});
  };
  for (const Board& board : boards) {
    Gpu& gpu = node.gpus.emplace_back(board.gpu.trouble ? identity_of(board.gpu) : board.gpu);
    if (board.gpu.trouble) gpu.note_trouble(*board.gpu.trouble, "GPU is lost");
    add_to_bus(*board.gpu.pci, BusDevice::Kind::compute_gpu);
  }
  if (model_->nvlinks == 0) return node;
  for (std::int64_t index = 0; index < kSwitches; ++index) add_to_bus(switch_address(index), BusDevice::Kind::nvswitch);
  node.fabric_manager = {.status = FabricManager::Status::running, .installed_version = fabric_manager};
  if (fabric_manager != driver) {
    node.fabric_manager.status = FabricManager::Status::stopped;
    node.fabric_manager.evidence.push_back({"/proc", "no nv-fabricmanager process"});
  }
  return node;
}

void Hardware::log(std::string_view message) {
  log_->feed("/dev/kmsg", fmt::format("[{:12.6f}] NVRM: {}\n", uptime(), message));
}

void Hardware::log_xid(std::size_t gpu, int code, std::string_view text) {
  const Gpu& device = boards.at(gpu).gpu;
  const std::string slot = fmt::format("PCI:0000:{:02x}:00", device.pci->bus);
  const std::string process = device.processes.empty() || device.trouble
                                  ? "pid='<unknown>', name=<unknown>"
                                  : fmt::format("pid={}, name=python3", device.processes.front().pid);
  log(fmt::format("GPU at {}: {}", slot, *device.uuid));
  log(fmt::format("Xid ({}): {}, {}, {}", slot, code, process, text));
}

void Hardware::reset(std::size_t gpu) {
  Gpu& device = boards.at(gpu).gpu;
  device.corrected_volatile = device.uncorrected_volatile = 0;
  device.remap_pending = false;
  device.recovery = Recovery::none;
  for (NvLink& link : device.nvlinks) link.crc_errors = link.replays = 0;
}

void Hardware::reboot() {
  constexpr double kSecondsToDriver = 40;
  ++boots_;
  booted_at_ = steady_ - kSecondsToDriver;
  log_ = std::make_unique<LiveLog>();
  for (std::size_t gpu = 0; gpu < boards.size(); ++gpu) {
    reset(gpu);
    boards[gpu].gpu.trouble.reset();
  }
}

}  // namespace gpuward::demo
