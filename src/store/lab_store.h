#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "model/lab.h"

namespace gpuward {

// lab.db, which only root can open. Each call opens and closes it. Unlike a history it cannot be begun again, so a
// damaged one is an error, and stays where it is.
class LabStore {
 public:
  explicit LabStore(const std::string& state_dir) : path_(state_dir + "/lab.db") {}

  [[nodiscard]] const std::string& path() const { return path_; }

  // An empty lab where nothing has been written.
  [[nodiscard]] Result<lab::Lab> read() const;

  // No other change comes between the reading and the writing. Nothing is written if `edit` returns false.
  [[nodiscard]] Result<void> change(const std::function<bool(lab::Lab&)>& edit) const;

 private:
  std::string path_;
};

}  // namespace gpuward
