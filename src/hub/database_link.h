#pragma once

#include <deque>
#include <functional>
#include <string>

#include "net/worker.h"
#include "store/hub/hub_store.h"

namespace gpuward::fleet {

// The database as the event loop uses it. One thread writes, many changes to a transaction, and brings back what all
// hubs have changed. Another answers queries.
class DatabaseLink {
 public:
  using Change = std::function<void(HubWriter&)>;
  using Done = std::function<void(Result<void>)>;
  struct Handlers {
    std::function<void(Changes)> on_changes;
    std::function<void(std::vector<SharedPulse>)> on_pulses;
  };

  DatabaseLink(EventLoop& loop, DatabaseAddress address, Handlers handlers);

  Result<void> start();                   // blocks until the stored state has been handed over
  void stop(std::function<void()> done);  // so that another hub may lead at once

  // `change` runs in another thread, and perhaps twice: a transaction that fails is tried again one change at a time.
  // `done` runs on the loop, once what it changed has been handed over.
  void write(Change change, Done done = {});
  void share(SharedPulse pulse);
  void once_current(std::function<void()> done);  // when all that is stored by now has been handed over

  // `query` is given a HubStore in another thread, and `done` its result on the loop.
  void read(auto query, auto done) {
    reader_.run([this, query = std::move(query)]() mutable { return query(read_store_); }, std::move(done));
  }
  [[nodiscard]] std::size_t waiting_reads() const { return reader_.unfinished(); }
  [[nodiscard]] std::size_t waiting_writes() const { return waiting_.size(); }

  [[nodiscard]] const DatabaseAddress& address() const { return address_; }
  [[nodiscard]] const Text& problem() const { return problem_; }
  [[nodiscard]] bool leads() const;
  [[nodiscard]] bool has_company() const { return other_hubs_ > 0; }
  // For how long this hub has been able to hear every node without a break.
  [[nodiscard]] Seconds sound_for() const;

 private:
  struct Waiting {
    Change change;
    Done done;
  };
  struct Round;

  void start_round();
  void run_round(Round& round);
  void end_round(Round& round);
  [[nodiscard]] bool is_in_a_break() const;

  DatabaseAddress address_;
  Handlers handlers_;
  std::string hub_id_;
  HubStore write_store_;
  HubStore read_store_;
  std::deque<Waiting> waiting_;
  std::vector<std::function<void()>> awaiting_news_;
  std::vector<SharedPulse> pulses_;
  Text problem_;
  double sound_since_ = 0;
  double round_ended_at_ = 0;
  double clock_offset_ = 0;  // as it was then
  double next_heartbeat_at_ = 0;
  double leads_until_ = 0;
  std::int64_t other_hubs_ = 0;
  bool is_stopping_ = false;
  Timer timer_;
  Worker writer_;
  Worker reader_;
};

}  // namespace gpuward::fleet
