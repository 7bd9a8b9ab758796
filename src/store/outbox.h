#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/uplink.h"
#include "store/sqlite.h"

namespace gpuward {

// Records that wait for a hub, in outbox.db, which only its owner can read. It serves one process.
//
// No call fails. What cannot be written waits in memory and is sent from there, and a damaged file is set aside.
class Outbox {
 public:
  // Small texts that are stored in one transaction with records. Bookmarks say what has been put in, and so are
  // forgotten if the records are lost.
  using Notes = std::map<std::string, std::string>;
  static constexpr std::string_view kBookmark = "bookmark/";

  // Small enough that a fault never waits long behind one, and within the limits of a report.
  struct Batch {
    std::vector<fleet::Record> records;
    std::int64_t rows = 0;  // those that cannot be read too
    bool is_from_memory = false;
    std::array<std::int64_t, 2> last{};  // the greatest number among the others, and among the jobs
  };

  Outbox(const std::string& state_dir, std::int64_t most_bytes);

  // Passes over incidents that it has had. When it is full the oldest jobs go, and then the oldest of the rest.
  void add(std::span<const fleet::Record> records, const Notes& notes = {});
  [[nodiscard]] bool has_room() const;  // false while too much waits in memory
  [[nodiscard]] Text note(const std::string& key) const;

  // Jobs come last. Nothing may be added between these two calls.
  Batch next(std::size_t most, bool with_jobs = true);
  void remove(const Batch& batch, bool was_refused = false);

  void retry();  // to write what could not be written

  [[nodiscard]] std::int64_t waiting() const { return on_disk_ + std::ssize(unwritten_); }
  [[nodiscard]] std::int64_t dropped() const { return dropped_ + newly_dropped_; }
  [[nodiscard]] const Text& problem() const { return problem_; }
  Text take_loss() { return std::exchange(loss_, std::nullopt); }  // what became of the file, if it had to be replaced

 private:
  struct Parcel {
    bool is_job = false;
    std::string json;
  };

  bool use(const std::function<void(Database&)>& work);
  void begin_again(std::string why);
  void load();
  void write();

  std::string path_;
  std::int64_t most_bytes_;
  Notes notes_;
  std::int64_t on_disk_ = 0;
  std::int64_t dropped_ = 0;
  bool has_loaded_ = false;
  bool has_file_ = false;
  Text problem_;
  Text loss_;

  // What the file lacks.
  bool is_behind_ = true;
  std::deque<Parcel> unwritten_;
  std::set<std::int64_t> new_incidents_;
  std::array<std::int64_t, 2> removed_to_{};
  std::int64_t newly_dropped_ = 0;
};

// Roughly its bytes, or more if it has so many objects that a report's limit on those would come first.
std::size_t weight_of_record(std::string_view json);
constexpr std::size_t kWeightOfABatch = 256 << 10;

}  // namespace gpuward
