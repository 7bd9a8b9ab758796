#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "model/finding.h"

// Who used the GPUs, and how. Times are seconds since 1970.

namespace gpuward {

enum class WorkloadKind { slurm, docker, pod, process };
constexpr auto names_of(WorkloadKind /*unused*/) {
  return std::to_array<std::string_view>({"slurm", "docker", "pod", "process"});
}

// Names a workload for as long as it runs. A later one can have the same id.
struct WorkloadRef {
  WorkloadKind kind = WorkloadKind::process;
  std::string id;  // a job's number, "JOB.STEP", a container's full id, a pod's "NAMESPACE/NAME", or a PID

  auto operator<=>(const WorkloadRef&) const = default;
};

// A device that the kubelet gave to one of a pod's containers.
struct DeviceGrant {
  // How Dynamic Resource Allocation names it.
  struct Claim {
    std::string name;
    std::string name_space;
    std::string driver;
    std::string pool;
    std::string device;

    bool operator==(const Claim&) const = default;
  };

  std::string container;
  std::string uuid;  // of a GPU or a MIG device
  Text replica;      // of one that is time-sliced
  std::optional<Claim> claim;

  bool operator==(const DeviceGrant&) const = default;
};

struct PodLabel {
  std::string key;
  std::string value;

  bool operator==(const PodLabel&) const = default;
};

// Any of its texts may hold any bytes that a user chose.
struct Workload {
  WorkloadRef ref;
  bool is_step = false;  // its use is part of its job's too
  Text alias;            // "1200_7" for a task of an array, "1200+1" for a part of a heterogeneous job
  Text unique_id;        // a SLUID or a pod's UID, which may be all that its processes know it by
  Text name;
  Number uid;
  Text user;
  Text account;
  Text partition;
  Text image;
  Number restarts;
  Number nodes;
  Decimal cpus;  // that it may use on this node

  // Of a pod.
  Text name_space;
  Text owner;                           // such as "Job/train"
  Text outcome;                         // such as "Succeeded" or "OOMKilled (exit code 137)"
  std::vector<std::string> containers;  // those that were given a GPU; if none was, all
  std::vector<DeviceGrant> grants;
  std::vector<PodLabel> labels;  // those that go into the metrics

  bool operator==(const Workload&) const = default;

  // As people write it: a container by its first twelve digits.
  [[nodiscard]] std::string short_id() const {
    return ref.kind == WorkloadKind::docker ? ref.id.substr(0, 12) : alias.value_or(ref.id);
  }
};

// A GPU, or a MIG device.
struct Device {
  std::string uuid;
  std::string gpu;  // the UUID of the whole GPU
  Number index;
  Number instance;  // the GPU instance, for a MIG device
  Text model;
  Text profile;
  Number memory_mib;
  bool has_mig = false;  // the GPU can be divided
  double size = 1;       // as a share of the GPU's SMs

  // "2", or "2.11" for a MIG device, as dcgm-exporter has it.
  [[nodiscard]] std::string number() const {
    return (index ? std::to_string(*index) : "?") + (instance ? '.' + std::to_string(*instance) : "");
  }
};

// A reading integrated over the time for which it was known.
struct Total {
  double sum = 0;
  double seconds = 0;

  void add(Decimal reading, double span) {
    if (!reading) return;
    sum += *reading * span;
    seconds += span;
  }
  void add(const Total& other) {
    sum += other.sum;
    seconds += other.seconds;
  }
  [[nodiscard]] Decimal mean() const { return seconds > 0 ? Decimal(sum / seconds) : std::nullopt; }
  [[nodiscard]] Decimal integral() const { return seconds > 0 ? Decimal(sum) : std::nullopt; }
};

// What is measured on a device: as readings, or as their totals. Shares run from 0 to 1.
template <class T>
struct GpuMeasures {
  T utilization;
  T sm_activity;
  T memory_mib;
  T power_w;
  T nvlink_bytes_per_s;  // sent and received
  T pcie_bytes_per_s;
  T throttled;  // by heat or by the hardware
  T power_capped;
  T sm_clock_mhz;
  T temperature_c;

  static constexpr auto members() {
    using Self = GpuMeasures;
    return std::array{&Self::utilization,        &Self::sm_activity,      &Self::memory_mib, &Self::power_w,
                      &Self::nvlink_bytes_per_s, &Self::pcie_bytes_per_s, &Self::throttled,  &Self::power_capped,
                      &Self::sm_clock_mhz,       &Self::temperature_c};
  }
};

// What is measured beside the GPUs.
template <class T>
struct HostMeasures {
  T cpus;  // cores in use
  T rss_mib;
  T read_bytes_per_s;
  T written_bytes_per_s;
  T io_stall;  // the share of time in which some of its tasks waited for I/O

  // Of the whole node.
  T io_wait;           // the share of CPU time, as iostat has it
  T disk_utilization;  // of the busiest disk
  T disk_bytes_per_s;  // of that disk

  static constexpr auto members() {
    using Self = HostMeasures;
    return std::array{&Self::cpus,     &Self::rss_mib, &Self::read_bytes_per_s, &Self::written_bytes_per_s,
                      &Self::io_stall, &Self::io_wait, &Self::disk_utilization, &Self::disk_bytes_per_s};
  }
};

// Adds readings that held for `span`, or other totals.
template <template <class> class Measures, class T>
void add_each(Measures<Total>& totals, const Measures<T>& more, auto... span) {
  constexpr auto kTo = Measures<Total>::members();
  constexpr auto kFrom = Measures<T>::members();
  for (std::size_t i = 0; i < kTo.size(); ++i) (totals.*kTo[i]).add(more.*kFrom[i], span...);
}

// One workload's part of one device.
struct DeviceUse {
  Device device;
  bool is_allocated = false;  // else it was only seen to run there
  double held_to = 0;
  double held_s = 0;
  double gpu_s = 0;          // `held_s`, less others' shares and the rest of a MIG device's GPU
  double shared_s = 0;       // held together with other workloads
  double observed_s = 0;     // with readings
  double occupied_s = 0;     // with a process of its own there
  bool is_estimate = false;  // some of its load or energy was divided, or the GPU has no energy counter
  Total idle;                // its integral is the GPU-seconds wasted
  GpuMeasures<Total> totals;
  Total whole_utilization;  // with what the others on it did
  Decimal peak_memory_mib;
  Decimal peak_utilization;
};

// A span in which a device that it held was not read.
struct Gap {
  double from = 0;
  double to = 0;
};

// A finding that met a workload.
struct Strike {
  enum class Blame { none, program, hardware };

  double at = 0;
  std::string finding;
  Text code;
  Severity severity = Severity::info;
  Blame blame = Blame::none;
  std::string summary;
  Text gpu;                // its UUID; nothing for a fault of the whole node
  bool is_certain = true;  // false if it may have been that of another program on the same GPU
};
constexpr auto names_of(Strike::Blame /*unused*/) {
  return std::to_array<std::string_view>({"none", "program", "hardware"});
}

// A workload over time, in a bounded number of equal spans.
struct Timeline {
  struct Span {
    Total utilization;  // over its GPUs
    Total sm_activity;
    Total memory_mib;
    Total cpus;
    Total disk_utilization;
  };

  double span_s = 1;
  std::vector<Span> spans;  // from its start
};

// One run of one workload on this node.
struct JobRecord {
  Workload workload;
  Text node;
  Text driver;
  double started_at = 0;
  Decimal ended_at;
  bool end_is_estimate = false;  // it is when the workload was last seen
  bool is_announced = false;     // its times come from its scheduler or runtime, and not from its processes
  bool has_allocation = false;   // so does the list of the devices that it was given
  bool was_given_all = false;    // which does not keep others off them
  std::vector<DeviceUse> devices;
  HostMeasures<Total> host;
  HostMeasures<Total> host_while_idle;  // weighted by how idle its GPUs were
  Decimal peak_rss_mib;
  std::vector<Gap> gaps;
  std::vector<Strike> strikes;
  Timeline timeline;

  // For as long as the agent keeps it open.
  std::string run;  // tells it from others with the same id
  double seen_at = 0;
  double accounted_to = 0;
  bool may_return = false;  // it has ended only in that nothing more was heard of it
};

// What one workload has of one device at this moment.
struct Holding {
  Workload workload;
  Device device;
  bool is_held = true;  // false if it was given all the GPUs, and another workload has this one
  GpuMeasures<Decimal> gpu;
  HostMeasures<Decimal> host;
};

// By Device::number().
using JobsByDevice = std::map<std::string, std::vector<std::string>>;

}  // namespace gpuward
