#pragma once

#include <string>
#include <vector>

#include "model/lab.h"
#include "model/metric_choice.h"
#include "model/status.h"
#include "model/uplink_status.h"
#include "model/workload.h"
#include "views/metrics_page.h"
#include "views/pod_series.h"

namespace gpuward {

struct DcgmEntity;
struct DcgmField;

// Who has each device.
struct DeviceUsers {
  JobsByDevice jobs;
  PodsByDevice pods;
  bool shows_shares = false;  // utilisation and memory are each pod's own, beside the device's
};

// Which of dcgm-exporter's fields the page has, and how they are labelled.
class DcgmMetrics {
 public:
  // With no choices, the defaults.
  DcgmMetrics(const std::vector<MetricChoice>& choices, std::vector<std::string> host_labels);

  // As in dcgm-exporter, a device has each series once for each of its jobs and containers.
  void write(const AgentStatus& status, const DeviceUsers& users, MetricsPage& page) const;
  [[nodiscard]] const std::vector<std::string>& unsupported() const { return unsupported_; }

 private:
  struct Chosen {
    MetricChoice choice;
    const DcgmField* field = nullptr;
  };

  [[nodiscard]] Labels labels_of(const DcgmEntity& entity) const;

  std::vector<Chosen> series_;
  std::vector<Chosen> labels_;
  std::vector<std::string> host_labels_;
  std::vector<std::string> unsupported_;
};

// The gpuward_* families.
void write_own_metrics(const AgentStatus& status, MetricsPage& page);
void write_uplink_metrics(const UplinkStatus& uplink, MetricsPage& page);
void write_workload_metrics(const std::vector<Holding>& holdings, MetricsPage& page);

void write_lab_metrics(const lab::Survey& survey, const std::vector<Holding>& holdings, MetricsPage& page);
void add_slurm_jobs(const std::vector<Holding>& holdings, JobsByDevice& jobs);

}  // namespace gpuward
