#include <cstdint>

#include "base/text.h"
#include "formats/host_layout.h"
#include "formats/smi_topology.h"
#include "slurm/lint/lint.h"

// The input is slurm.conf, then a form feed, then what every other file holds.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace std::string_view_literals;
  namespace conf = gpuward::slurm_conf;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view other = gpuward::after(input, "\f").value_or(input);

  conf::LintOptions options{.release = size % 2 == 0 ? conf::kOldestKnown : conf::kNewestKnown};
  gpuward::SmiTopologyReader matrix;
  gpuward::HostLayoutReader host;
  for (std::string_view rest = input; !rest.empty();) {
    const std::string_view line = gpuward::take_line(rest);
    matrix.read(line);
    host.read(line);
  }
  static_cast<void>(matrix.finish());
  host.add_to(options.machine.hardware);
  if (size % 3 == 0) options.machine.devices = {{"/dev/nvidia0", "/dev/nvidia1"}};

  const auto files = conf::read_configuration("slurm.conf", "", [&](const std::string& path) {
    return gpuward::Text(path == "slurm.conf"sv    ? input.substr(0, input.find('\f'))
                         : path == "cgroup.conf"sv ? ""sv
                                                   : other);
  });
  if (files) static_cast<void>(conf::lint_configuration(*files, options));
  static_cast<void>(conf::lint_batch_script("job.sh", std::string(other), files ? &*files : nullptr, options.release));
  return 0;
}
