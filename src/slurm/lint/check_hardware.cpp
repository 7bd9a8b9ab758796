// The records against the device files and GPUs that the node has.

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"
#include "slurm/conf/gres_plan.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

constexpr auto kPluginFolders = std::to_array<std::string_view>(
    {"/usr/local/lib/slurm", "/opt/slurm/lib/slurm", "/usr/lib64/slurm", "/usr/lib/slurm",
     "/usr/lib/x86_64-linux-gnu/slurm-wlm", "/usr/lib/aarch64-linux-gnu/slurm-wlm",
     "/usr/lib/powerpc64le-linux-gnu/slurm-wlm"});

std::string letters_and_digits(std::string_view text) {
  std::string kept = to_lower(text);
  std::erase_if(kept, [](char c) { return !is_letter(c) && !is_digit(c); });
  return kept;
}

// The type of each device that AutoDetect would find; empty for one whose name is not known.
std::optional<std::vector<std::string>> detected_types(const NodeView& node) {
  const Machine& machine = node.machine;
  std::vector<std::string> types;
  if (node.gres.detector() != "nvml" && node.gres.detector() != "nvidia" && machine.hardware.gpus.empty())
    return std::nullopt;
  for (const PlacedGpu& placed : machine.hardware.gpus) {
    const Gpu& gpu = placed.gpu;
    if (gpu.mig_enabled != true || node.gres.detector() == "nvidia") {
      types.push_back(detected_type(gpu));
    } else {
      for (const MigDevice& device : gpu.mig_devices) types.push_back(detected_type(gpu, device));
    }
  }
  if (!machine.hardware.gpus.empty()) return types;
  if (!machine.devices) return std::nullopt;
  for (const std::string& path : *machine.devices) {
    // Past the driver's own two, these are MIG instances, which the files do not let one count.
    if (parse_integer(after(path, "/nvidia-caps/nvidia-cap").value_or("")) > 2) return std::nullopt;
    if (minor_in_path(path)) types.emplace_back();
  }
  return types;
}

void check_detection(const NodeView& node, const Match& match, LintLog& log) {
  std::vector<GresItem> wanted = match.unmet;
  std::int64_t with_files = 0;
  for (const auto& [record, count] : match.used) {
    if (record->files.empty()) wanted.push_back({"gpu", record->type, count});
    with_files += record->files.empty() ? 0 : count;
  }
  auto types = detected_types(node);
  if (!types) {
    if (!wanted.empty() && !node.machine.driver_error)
      log.skip("GPU count", "AutoDetect finds the GPUs; run lint on the node, or give --hardware");
    return;
  }
  std::vector<GresItem> found;
  for (const std::string& type : *types) found.push_back({"gpu", type, 1});
  found = items_named(found, "gpu");

  // The longest type chooses first, so that "a100" does not take an "a100_3g.20gb".
  std::ranges::stable_sort(wanted, std::greater{}, [](const GresItem& item) { return item.type.size(); });
  std::int64_t lacking = 0;
  for (const GresItem& item : wanted) {
    std::int64_t needed = item.count.value_or(0);
    std::erase_if(*types, [&](const std::string& type) {
      const bool serves = needed > 0 && (type.empty() || contains(type, to_lower(item.type)));
      if (serves) --needed;
      return serves;
    });
    lacking += needed;
  }
  const std::string promised = spell(items_named(node.promised, "gpu"));
  const std::string has = found.empty() ? "no GPU" : spell(found);
  if (lacking > 0 || (!wanted.empty() && std::ssize(*types) < with_files)) {
    log.broken(
        "slurm-gres-count", node.gres_line(),
        fmt::format("slurm.conf promises {} and AutoDetect finds {}, so Slurm marks the node invalid", promised, has),
        "A type must be a part of the detected name. In slurm.conf, write:\n" + node.promising("gpu", found));
  } else if (std::ssize(*types) > with_files && with_files == 0) {
    log.warn("slurm-gres-unused", node.gres_line(),
             fmt::format("AutoDetect finds {} and slurm.conf promises {}, so Slurm ignores the rest", has,
                         promised.empty() ? "none" : promised),
             "Unless they are reserved, in slurm.conf write:\n" + node.promising("gpu", found));
  }
}

void check_gpu(const NodeView& node, const GresRecord& record, const Gpu& gpu, LintLog& log) {
  if (record.is_one_device != (gpu.mig_enabled == true) && (gpu.mig_enabled || !record.is_one_device)) {
    log.warn("slurm-gres-device", *record.line,
             fmt::format("/dev/nvidia{} is {}, so a job that gets it finds no CUDA device", gpu.minor.value_or(0),
                         record.is_one_device ? "not in MIG mode" : "in MIG mode and is offered whole"),
             std::string(kRegenerate));
  } else if (!record.is_one_device && gpu.name && !detected_type(gpu).empty() && !node.detects() &&
             !contains(letters_and_digits(*gpu.name), letters_and_digits(record.type))) {
    log.note("slurm-gres-type", *record.line,
             fmt::format("Type={} stands for a GPU that is named {}", record.type, *gpu.name),
             "If that is not meant, change it in slurm.conf too:\n" + record.line->with("Type", detected_type(gpu)));
  }
}

}  // namespace

Flag Machine::has_device(const std::string& path) const {
  if (devices) return devices->contains(path);
  if (live_root) return path_exists(*live_root + path);
  const Number minor = minor_in_path(path);
  return minor && hardware.knows_minors() ? Flag(hardware.gpu_with_minor(minor) != nullptr) : std::nullopt;
}

bool lacks_nvml_plugin(const NodeView& node) {
  if (!node.machine.live_root || node.gres.detector() != "nvml") return false;
  const std::string given = node.cluster.conf.slurm.value("PluginDir").value_or("");
  bool found_slurm = false;
  for (const std::string_view folder :
       given.empty() ? std::vector(kPluginFolders.begin(), kPluginFolders.end()) : split(given, ':')) {
    const std::string path = fmt::format("{}{}/", *node.machine.live_root, folder);
    if (path_exists(path + "gpu_nvml.so")) return false;
    found_slurm = found_slurm || path_exists(path + "gres_gpu.so");
  }
  return found_slurm;
}

bool NodeView::detects() const {
  const std::string_view detector = gres.detector();
  if (detector == "nvidia") return cluster.release >= kDetectsWithoutNvml;
  if (detector == "full") return cluster.release >= kDetectsAnyVendor;
  return !detector.empty() && detector != "off" && !lacks_nvml_plugin(*this);
}

void check_devices(const NodeView& node, LintLog& log) {
  std::set<Number> minors;
  for (const GresRecord& record : node.gres.records) {
    std::vector<std::string> absent;
    std::vector<std::string> present;
    for (const std::string& file : record.files) {
      const Flag exists = file.starts_with('/') && !contains(file, "*") ? node.machine.has_device(file) : false;
      if (!exists && node.machine.is_known())
        log.skip("device files", "the saved files do not show them all; add nvidia-smi -q, or give --devices");
      (exists == false ? absent : present).push_back(file);
      if (const Number minor = minor_in_path(file)) minors.insert(minor);
    }
    if (absent.empty()) continue;
    std::string fix =
        fmt::format("See whether a GPU is lost or the driver is not loaded, with gpuward check. {}", kRegenerate);
    if (!present.empty() && !record.is_one_device && !record.line->value("Count"))
      fix += " To go on without it, lower Gres= in slurm.conf and write:\n" +
             record.line->with(record.file_key(), compress_host_list(present));
    log.broken("slurm-gres-device", *record.line,
               fmt::format("{} does not exist, so slurmd waits 20 s and exits", some_hosts(absent)), fix);
  }
  const Machine& machine = node.machine;
  const std::size_t gpus = machine.hardware.gpus.size();
  if (gpus > 0 && minors.size() > gpus && !machine.hardware.knows_minors() && !machine.devices) {
    log.broken("slurm-gres-device", *node.gres.records.back().line,
               fmt::format("gres.conf names {} GPUs and the node has {}, so slurmd exits", minors.size(), gpus),
               std::string(kRegenerate));
  }
}

void check_against_gpus(const NodeView& node, const Match& gpus, LintLog& log) {
  const Hardware& hardware = node.machine.hardware;
  if (node.machine.driver_error && promises_gpus(node.entry)) log.skip("GPUs", node.machine.driver_error.value_or(""));
  std::vector<Number> listed;
  for (const GresRecord* record : node.gres.named("gpu")) {
    for (const std::string& file : record->files) {
      const PlacedGpu* placed = hardware.gpu_with_minor(minor_in_path(file));
      if (placed == nullptr) continue;
      add_once(listed, placed->gpu.minor);
      check_gpu(node, *record, placed->gpu, log);
    }
  }
  if (node.detects()) return check_detection(node, gpus, log);
  if (!hardware.knows_minors()) return;
  std::vector<std::string> left_out;
  for (const PlacedGpu& placed : hardware.gpus) {
    if (!holds(listed, placed.gpu.minor))
      left_out.push_back(fmt::format("/dev/nvidia{}", placed.gpu.minor.value_or(0)));
  }
  if (!left_out.empty()) {
    log.note("slurm-gres-unused", node.gres_line(),
             fmt::format("gres.conf leaves out {}, which Slurm neither gives to jobs nor keeps from them",
                         some_hosts(left_out)));
  }
}

}  // namespace gpuward::slurm_conf
