#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/active_test.h"

namespace gpuward {

// The results of active tests. They have a database of their own, since tests run with or without an agent, and
// several at once. Each call opens and closes it.
class TestStore {
 public:
  explicit TestStore(std::string state_dir) : folder_(std::move(state_dir)), path_(folder_ + "/tests.db") {}

  // These three find nothing, and do not fail, where no test has run.
  [[nodiscard]] Result<TestRecord> read_record() const;
  [[nodiscard]] Result<std::vector<TestRun>> read_runs() const;  // oldest first
  [[nodiscard]] Result<void> recall_usual_speeds(std::vector<TestResult>& results) const;

  // Different whenever the database has been written to.
  [[nodiscard]] std::array<std::int64_t, 3> stamp() const;

  // One transaction, which also stores `run` if there is one. The speeds of results that passed become part of what is
  // usual; with `new_baseline` they replace it. A damaged database is set aside, and a new one begun.
  [[nodiscard]] Result<void> update(const std::function<void(TestRecord&)>& change, const TestRun* run = nullptr,
                                    bool new_baseline = false) const;

 private:
  std::string folder_;
  std::string path_;
};

}  // namespace gpuward
