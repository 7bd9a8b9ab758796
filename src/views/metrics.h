#pragma once

#include <string>
#include <vector>

#include "model/metric_choice.h"
#include "model/status.h"
#include "views/metrics_page.h"

namespace gpuward {

struct DcgmField;

// Which of dcgm-exporter's fields the page has, and how they are labelled.
class DcgmMetrics {
 public:
  // With no choices, the defaults.
  DcgmMetrics(const std::vector<MetricChoice>& choices, std::vector<std::string> host_labels);

  void write(const AgentStatus& status, MetricsPage& page) const;
  [[nodiscard]] const std::vector<std::string>& unsupported() const { return unsupported_; }

 private:
  struct Chosen {
    MetricChoice choice;
    const DcgmField* field = nullptr;
  };

  std::vector<Chosen> series_;
  std::vector<Chosen> labels_;
  std::vector<std::string> host_labels_;
  std::vector<std::string> unsupported_;
};

// The gpuward_* families.
void write_own_metrics(const AgentStatus& status, MetricsPage& page);

}  // namespace gpuward
