#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "model/memory.h"
#include "store/sqlite.h"

namespace gpuward {

// A notification that has not been delivered yet.
struct Notice {
  std::string target;
  std::string body;
};

struct StoredState {
  NodeMemory memory;
  std::vector<std::string> log_lines;  // those of memory.boot_id that findings rest on
  std::deque<Notice> notices;
};

// The agent's memory on disk. Nothing here can stop the agent: what cannot be written waits in bounded lists, and a
// damaged file is set aside and replaced.
class HistoryStore {
 public:
  explicit HistoryStore(const std::string& state_dir) : path_(database_in(state_dir)) {}

  static std::string database_in(const std::string& state_dir) { return state_dir + "/node.db"; }

  // What was stored, the first time that the database can be read. Until then nothing is written over it.
  std::optional<StoredState> load();

  void add_cleared(const Incident& incident);
  // The first `most` stored ones after that id; nothing while the database is out of reach.
  std::optional<std::vector<Incident>> cleared_after(std::int64_t id, std::int64_t most);
  void add_log_line(std::string_view line);
  [[nodiscard]] bool has_new_log_lines() const { return log_lines_.size() > log_lines_saved_; }

  // One transaction. Once it returns, a kill loses nothing; sync() makes that true of a power cut too.
  void save(const NodeMemory& memory, const std::deque<Notice>& notices);
  void sync();

  [[nodiscard]] const Text& problem() const { return problem_; }
  Text take_news() { return std::exchange(news_, std::nullopt); }

 private:
  bool open();
  bool succeeded();

  std::string path_;
  std::optional<Database> database_;
  std::deque<Incident> cleared_;
  std::vector<std::string> log_lines_;
  std::size_t log_lines_saved_ = 0;
  bool loaded_ = false;
  bool is_behind_ = true;  // more than the latest changes may be missing from the file
  Text problem_;
  Text news_;
};

// Everything in a node's database, for `gpuward history`: cleared incidents and all days too.
Result<NodeMemory> read_history(const std::string& state_dir);

}  // namespace gpuward
