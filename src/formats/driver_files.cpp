#include "formats/driver_files.h"

#include "base/text.h"

namespace gpuward {

Text parse_driver_version_file(std::string_view text) {
  if (!take(text, "NVRM version:")) return std::nullopt;
  for (std::string_view word : split_words(take_line(text))) {
    if (Text version = take_version(word)) return version;
  }
  return std::nullopt;
}

bool read_gpu_information_line(std::string_view line, Gpu& gpu) {
  constexpr std::size_t kLongestName = 96;
  if (take(line, "Model:") && trim(line) != "Unknown") gpu.name = trim(line).substr(0, kLongestName);
  if (take(line, "GPU UUID:")) gpu.uuid = parse_uuid(line);
  if (take(line, "Device Minor:")) gpu.minor = parse_integer(line);
  return (take(line, "GPU Excluded:") || take(line, "Blacklisted:")) && trim(line) == "Yes";
}

}  // namespace gpuward
