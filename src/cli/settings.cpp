#include "cli/settings.h"

#include "base/files.h"
#include "sources/text_decoding.h"

namespace gpuward {

Result<Config> load_config(const CommonOptions& common) {
  constexpr std::size_t kLargestConfig = 1 << 20;
  if (!common.root.empty() && !is_directory(common.root)) return fail("--root {}: no such folder", common.root);
  const std::string path = common.config.empty() ? common.root + std::string(kDefaultConfigPath) : common.config;
  if (common.config.empty() && !path_exists(path)) return Config{};

  const auto bytes = read_file(path, kLargestConfig);
  if (!bytes) return fail("{}: {}", path, bytes.error().message);
  MemorySource source(*bytes);
  PeekSource peeked(source);
  std::string text;
  const auto decoded = read_text(peeked, [&](std::string_view lines) {
    text += lines;
    return true;
  });
  if (!decoded) return fail("{}: {}", path, decoded.error().message);
  return parse_config(text, path);
}

Result<Seconds> choose_timeout(const std::string& option, const Config& config) {
  if (option.empty()) return config.timeout;
  const auto timeout = parse_duration(option);
  if (!timeout || *timeout < Seconds(0.1) || *timeout > Seconds(3600))
    return fail("--timeout must be a time such as 30s, from 100ms to 1h");
  return *timeout;
}

}  // namespace gpuward
