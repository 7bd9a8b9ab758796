#pragma once

#include <string>

#include "model/snapshot.h"
#include "store/test_store.h"

namespace gpuward {

// Keeps the record of active tests at hand, and reads it again when a test has written to it.
class TestWatcher {
 public:
  explicit TestWatcher(const std::string& state_dir) : store_(state_dir) {}

  void add_to(Snapshot& node, const Text& boot_id);

 private:
  TestStore store_;
  SharedDatabase::Stamp stamp_{};
  TestRecord record_;
  Text problem_;
};

}  // namespace gpuward
