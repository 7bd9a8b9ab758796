#include "sources/mig_config_file.h"

#include "formats/mig_parted.h"
#include "sources/saved_files.h"
#include "sources/text_decoding.h"

namespace gpuward::mig {

Result<std::vector<NamedConfig>> read_parted_configs(const std::string& path) {
  constexpr std::size_t kLargestMib = 1;  // as of a ConfigMap
  Result<std::vector<NamedConfig>> configs = fail("{}: it holds no file", path);
  SavedInput input;
  input.read_instead = [&](PeekSource& source, const std::string& name) {
    if (input.files_read_instead > 1) return;
    std::string text;
    const auto fits = [&] { return text.size() <= kLargestMib << 20; };
    auto decoded = read_text(source, [&](std::string_view lines) {
      text += lines;
      return fits();
    });
    if (!fits()) decoded = fail("it is larger than {} MiB", kLargestMib);
    configs = decoded.and_then([&] { return parse_parted_configs(text); });
    if (!configs) configs = fail("{}: {}", name, configs.error().message);
  };
  read_path(path, input);
  if (!input.unreadable.empty()) return fail("{}: {}", input.unreadable.front().what, input.unreadable.front().why);
  if (input.files_read_instead > 1) return fail("{}: it holds several files; name one", path);
  return configs;
}

}  // namespace gpuward::mig
