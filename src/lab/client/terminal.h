#pragma once

#include "lab/client/client.h"

namespace gpuward::lab {

std::optional<TerminalSize> size_of_terminal();

// Holds back what may be the start of the detach keys.
class DetachWatch {
 public:
  explicit DetachWatch(std::string keys) : keys_(std::move(keys)) {}

  std::string pass(std::string_view typed);
  [[nodiscard]] bool has_detached() const { return !keys_.empty() && held_ == keys_; }

 private:
  std::string keys_;
  std::string held_;
};

// Joins the standard streams to those of an attach, an exec or a log, until it ends.
Result<Answer> run_session(Client& client, const Request& request);

}  // namespace gpuward::lab
