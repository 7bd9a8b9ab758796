#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "formats/contents.h"

namespace gpuward {

// Who printed an output, as far as its prefixes or its heading tell.
struct Sender {
  std::string hosts;  // a host list
  std::string task;
  bool is_from_host = false;  // see PrefixedLine
};

// Files the reports of dcgmi and nccl-tests under their hosts, and sees that a host without one does not look healthy.
class ToolHosts {
 public:
  explicit ToolHosts(Contents& contents) : contents_(contents) {}

  // Moves what was read from one sender into the file's contents.
  void add(Contents& read, const Sender& sender, std::size_t line);

  // For output that is there, but cannot be read.
  void add_unread(const Sender& sender, std::size_t line, std::string why);

  // Notes what pdsh, clush, ssh or srun says of a host on which the command failed.
  void read_launcher_message(const Line& line);

  void finish();

 private:
  struct Failure {
    std::size_t line = 0;
    std::string host;  // of a task
  };

  std::vector<std::string> names_of(const Sender& sender, std::size_t line);
  void add_part(Snapshot part, std::size_t line);
  void mark_unread(const std::string& name, std::size_t line);
  void note_failure(std::string name, Failure failure);

  Contents& contents_;
  std::set<std::string> reported_;
  std::set<std::string> unread_;
  std::map<std::string, Failure> failures_;
  std::map<std::string, std::string> only_tasks_;  // by launching host; empty once it has several
};

}  // namespace gpuward
