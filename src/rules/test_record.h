#pragma once

#include <vector>

#include "model/active_test.h"
#include "model/snapshot.h"

// What past and running tests mean for the verdict on a node.

namespace gpuward {

// Those that `run` has disproved, or has found anew.
void drop_outdated_failures(TestRecord& record, const TestRun& run, const std::vector<StandingFailure>& found);

// The same, and adds what it has found.
void update_failures(TestRecord& record, const TestRun& run, const std::vector<StandingFailure>& found);

// Leaves out what held only in other boots, and the windows of tests that were killed.
TestRecord as_of(TestRecord record, const Text& boot_id, std::int64_t now);

// Drops the lesser Xids that tests provoked, which are in those tests' results. A critical one stays, whoever met it.
void drop_provoked_events(const TestRecord& record, std::vector<BootLog>& current_boots);

bool is_under_test(const TestRecord& record, const Gpu& gpu);

}  // namespace gpuward
