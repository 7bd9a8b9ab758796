#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuward {

// Takes off what the commands that show a sudoers file put around its lines, and keeps track of where each is from.
class SudoersLines {
 public:
  explicit SudoersLines(std::string name) : file(std::move(name)) {}

  std::string bare(std::string_view line);  // empty for one that is not the file's

  std::string file;
  std::int64_t number = 0;

 private:
  void take_place(std::string_view& line);

  std::optional<std::string> listed_user_;  // within the output of sudo -l
};

}  // namespace gpuward
