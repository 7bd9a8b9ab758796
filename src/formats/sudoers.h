#pragma once

#include <functional>
#include <map>

#include "model/sudo_rule.h"

namespace gpuward {

// sudoers(5), also as grep, cat -n or sudo -l print it. Hosts are not looked at, and what a "!" takes away from a list
// of commands is still counted: sudo's own manual says that this cannot be relied on.
class SudoersReader {
 public:
  using Include = std::function<void(const std::string& path, bool is_folder)>;

  // `include` may call this again.
  void read(std::string_view text, const std::string& file, const Include& include);

  // Once all is read, since an alias may be used before it is defined.
  std::vector<lab::SudoRule> rules();

  [[nodiscard]] bool has_read_anything() const { return has_read_anything_; }

  std::vector<Unchecked> problems;  // each with its file and line

 private:
  using List = std::vector<std::string>;

  struct Grant {
    List users;
    List run_as;
    std::string command;
    std::string file;
    Evidence line;
    bool needs_password = true;
  };

  bool read_aliases(std::string_view kind, std::string_view text);
  bool read_grants(std::string_view text, const std::string& file, const Evidence& line);
  List spelled_out(char kind, const List& names, const Evidence& line);
  void note_problem(const Evidence& line, std::string why);

  // Lists multiply, so a small file could come to any size. False once too much has been asked for.
  bool afford(std::size_t bytes, const Evidence& line);

  std::map<std::pair<char, std::string>, List> aliases_;  // by the first letter of their kind
  std::vector<Grant> grants_;
  std::size_t spent_ = 0;
  bool asks_for_roots_password_ = false;
  bool has_read_anything_ = false;
};

}  // namespace gpuward
