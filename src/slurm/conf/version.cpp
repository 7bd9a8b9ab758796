#include "slurm/conf/version.h"

#include "base/text.h"
#include "slurm/tools.h"

namespace gpuward::slurm_conf {

std::optional<Release> parse_release(std::string_view text) {
  text = trim(text);
  if (text.starts_with("slurm")) take_word(text);
  take_spaces(text);
  const std::int64_t year = take_unsigned(text).value_or(0);
  const std::int64_t month = take(text, ".") ? take_unsigned(text).value_or(0) : 0;
  if (year < 14 || year > 99 || month < 1 || month > 12 || !(text.empty() || text.starts_with('.')))
    return std::nullopt;
  return static_cast<Release>(year * 100 + month);
}

std::string release_name(Release release) {
  return fmt::format("{}.{:02}", release / 100, release % 100);
}

std::optional<Release> installed_release() {
  // The daemons answer before they read a configuration. The clients read one first, and may look for it in DNS.
  const SlurmTools tools{.conf_file = "/dev/null", .timeout = Seconds(2), .attempts = 1};
  for (const char* program : {"slurmd", "slurmctld", "sinfo"}) {
    const std::string said = tools.run({program, "-V"}).value_or("");
    for (std::string_view rest = said; !rest.empty();) {
      if (const auto release = parse_release(take_line(rest))) return release;
    }
  }
  return std::nullopt;
}

}  // namespace gpuward::slurm_conf
