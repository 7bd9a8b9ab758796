#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace gpuward {

// One entity as `scontrol show` prints it. Its views point into the text that was read.
struct SlurmRecord {
  enum class Kind { job, node, partition, reservation, licence, association, qos };

  Kind kind = Kind::job;
  std::vector<std::pair<std::string_view, std::string_view>> fields;
  std::string_view text;
  std::size_t line = 0;
  std::string_view doubt;  // why its fields may not be Slurm's own; mostly empty

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;

  // Empty where the key is absent, and for "(null)" and "N/A".
  [[nodiscard]] std::string_view operator[](std::string_view key) const;
};

struct SlurmRecordSink {
  std::function<void(const SlurmRecord&)> on_record;
  std::function<void(std::string_view lines, std::size_t first_line)> on_other;  // what lies between records; optional
};

// Reads the multi-line, -o and -d forms in any mix. scontrol quotes nothing, so a job's name, a comment or a drain
// reason can look like fields or like a whole record. They are told apart by where scontrol puts them; where the text
// allows two readings, the record has a doubt.
void read_slurm_records(std::string_view text, const SlurmRecordSink& sink);

}  // namespace gpuward
