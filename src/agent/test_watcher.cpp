#include "agent/test_watcher.h"

#include "rules/test_record.h"

namespace gpuward {

void TestWatcher::add_to(Snapshot& node, const Text& boot_id) {
  if (const auto stamp = store_.stamp(); std::exchange(stamp_, stamp) != stamp || problem_) {
    // While it cannot be read, what was known still stands.
    auto record = store_.read_record();
    problem_ = record ? Text() : record.error().message;
    if (record) record_ = std::move(*record);
  }
  node.tests = as_of(record_, boot_id, unix_time_now());
  if (problem_) node.unchecked.push_back({"test-results", *problem_});
}

}  // namespace gpuward
