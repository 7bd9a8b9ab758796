#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/gpu.h"

// The syntax that slurm.conf, gres.conf and cgroup.conf share.

namespace gpuward::slurm_conf {

constexpr std::size_t kLargestConfMib = 16;  // of one file with all that it includes
constexpr std::size_t kMostConfLines = 200'000;
constexpr std::size_t kMostSettings = 256;  // on one line
constexpr std::size_t kDeepestInclude = 16;
constexpr std::size_t kMostIncludes = 4096;

bool same_word(std::string_view a, std::string_view b);  // whatever their letter case

struct Setting {
  std::string key;
  std::string value;
};

// A line without its comment, and with the lines that continue it.
struct ConfLine {
  std::string file;
  std::size_t number = 0;
  std::string text;
  std::vector<Setting> settings;
  std::string rest;  // from the first word that is no Key=Value

  [[nodiscard]] bool opens_with(std::string_view key) const;
  [[nodiscard]] Text value(std::string_view key) const;  // the last one, as Slurm has it

  // The line with a key set, or with it removed if `new_value` is empty.
  [[nodiscard]] std::string with(std::string_view key, std::string_view new_value) const;
};

// `settings` as one line.
std::string spell_line(const std::vector<Setting>& settings);

// What keeps Slurm from reading a file at all.
struct FileFault {
  enum class Kind { encoding, include };
  Kind kind = Kind::include;
  ConfLine at;
  std::string what;
};

struct ConfFile {
  std::string path;
  bool exists = false;
  std::vector<ConfLine> lines;  // with those of included files in their place
  std::vector<FileFault> faults;

  [[nodiscard]] const ConfLine* last(std::string_view key) const;
  [[nodiscard]] Text value(std::string_view key) const;

  // The items of a value such as "task/cgroup,task/affinity".
  [[nodiscard]] std::vector<std::string> list(std::string_view key) const;
};

// A file's bytes; nothing if there is no such file.
using FileLoader = std::function<Result<Text>(const std::string& path)>;

// Loads from the disk, and refuses a pipe or a device, which could block.
Result<Text> load_from_disk(const std::string& path);

// Text from bytes as an editor or a terminal may have saved them.
struct PlainText {
  std::string text;
  std::string_view was;  // completes "the file ..."; empty if the bytes were plain text
};
Result<PlainText> as_plain_text(std::string bytes);

// An absolute Include is looked for under `root`, and then beside `path`, where a copy of the folder would have it.
// Fails on what cannot be read here, and past the limits above.
// With `only_node`, the NodeName lines of other nodes are passed over unparsed, which is much faster.
Result<ConfFile> read_conf(const std::string& path, const std::string& root, const FileLoader& load,
                           std::string_view only_node = {});

// `name` in the folder of `path`.
std::string beside(const std::string& path, std::string_view name);

}  // namespace gpuward::slurm_conf
