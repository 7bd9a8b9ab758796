#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/active_test.h"
#include "store/bookmark.h"
#include "store/shared_database.h"

namespace gpuward {

// The results of active tests. They have a database of their own, since tests run with or without an agent.
class TestStore {
 public:
  explicit TestStore(std::string state_dir);

  // These four find nothing, and do not fail, where no test has run.
  [[nodiscard]] Result<TestRecord> read_record() const;
  [[nodiscard]] Result<std::vector<TestRun>> read_runs() const;  // oldest first
  [[nodiscard]] Result<Page<TestRun>> read_runs_after(Bookmark after, std::int64_t most) const;
  [[nodiscard]] Result<void> recall_usual_speeds(std::vector<TestResult>& results) const;

  [[nodiscard]] SharedDatabase::Stamp stamp() const { return database_.stamp(); }

  // One transaction, which also stores `run` if there is one. The speeds of results that passed become part of what is
  // usual; with `new_baseline` they replace it.
  [[nodiscard]] Result<void> update(const std::function<void(TestRecord&)>& change, const TestRun* run = nullptr,
                                    bool new_baseline = false) const;

 private:
  SharedDatabase database_;
};

}  // namespace gpuward
