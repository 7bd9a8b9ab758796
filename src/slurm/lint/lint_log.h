#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/finding_kinds.h"
#include "model/report.h"
#include "slurm/conf/conf_file.h"

namespace gpuward::slurm_conf {

// Collects findings, each once however many nodes it is about. A fix is a sentence, then any lines to write.
class LintLog {
 public:
  static constexpr std::size_t kMostOfOneSeverity = 200;

  void add(Severity severity, FindingId id, const ConfLine& at, std::string summary, std::string fix);
  void broken(FindingId id, const ConfLine& at, std::string summary, std::string fix);
  void warn(FindingId id, const ConfLine& at, std::string summary, std::string fix);
  void note(FindingId id, const ConfLine& at, std::string summary, std::string fix = "");
  void skip(std::string what, std::string why);

  void merge(LintLog other, std::span<const std::string> nodes);
  [[nodiscard]] std::size_t count(Severity severity) const;
  [[nodiscard]] NodeReport report(std::string origin) const;

 private:
  struct Item {
    Finding finding;
    std::vector<std::string> nodes;
  };
  void keep(Finding finding, std::span<const std::string> nodes);

  std::vector<Item> items_;
  std::vector<Unchecked> unchecked_;
};

// For a finding about a file as a whole.
ConfLine whole_file(const ConfFile& file);

// The line that sets `key`, else the file as a whole.
ConfLine place_of(const ConfFile& file, std::string_view key);

// Fixes that end in a line to copy.
std::string write_line(std::string_view line);
std::string write_in(std::string_view file, std::string_view line);

// The first few of a long list.
std::string some_hosts(std::span<const std::string> hosts);

}  // namespace gpuward::slurm_conf
