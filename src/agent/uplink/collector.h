#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "store/outbox.h"

namespace gpuward::uplink {

// Follows the node's databases, which commands and hooks write too, and puts what is new into the outbox.
//
// It leaves node.db alone: the agent holds that open, and a forked child would inherit SQLite's idea of its locks.
class Collector {
 public:
  Collector(std::string state_dir, Outbox& outbox);

  // A page from each. True if there may be more.
  bool collect(bool with_finished_jobs);
  void start_over();  // after the outbox has lost its bookmarks

  // Jobs that the node has not closed yet: when each starts and ends, and every five minutes between.
  [[nodiscard]] std::deque<fleet::Record>& open_jobs() { return open_jobs_; }

  const std::vector<fleet::LabGroup>& lab();

 private:
  // Spares opening a database that nobody has written to.
  class Watch {
   public:
    explicit Watch(std::string path) : path_(std::move(path)) {}
    bool has_changed();
    void look_again() { stamp_.clear(); }

   private:
    std::string path_;
    std::string stamp_;
  };

  struct Told {
    std::string state;
    double at = 0;
  };

  void collect_steps();
  bool collect_tests();
  bool collect_jobs();
  void list_open_jobs();

  std::string state_dir_;
  Outbox& outbox_;
  Watch steps_;
  Watch tests_;
  Watch finished_jobs_;
  Watch running_jobs_;
  Watch lab_watch_;
  std::deque<fleet::Record> open_jobs_;
  std::map<std::string, Told> told_;
  std::vector<fleet::LabGroup> lab_;
};

}  // namespace gpuward::uplink
