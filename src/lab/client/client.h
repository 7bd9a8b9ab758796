#pragma once

#include <functional>

#include "lab/channel.h"
#include "model/lab_messages.h"

namespace gpuward::lab {

// One request to the service, up to its answer.
class Client {
 public:
  using OnProgress = std::function<void(std::string_view)>;  // empty once the wait is over

  static Result<Client> ask(const std::string& state_dir, const Request& request, OnProgress on_progress = {});

  // Nothing once the answer has come.
  Result<std::optional<Channel::Frame>> next();
  Result<std::optional<Opening>> await_opening();
  Result<Answer> finish();

  [[nodiscard]] const Channel& channel() const { return channel_; }

 private:
  Client(Channel channel, OnProgress on_progress)
      : channel_(std::move(channel)), on_progress_(std::move(on_progress)) {}

  Channel channel_;
  OnProgress on_progress_;
  std::optional<Answer> answer_;
};

}  // namespace gpuward::lab
