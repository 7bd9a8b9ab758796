#pragma once

#include "docker/streams.h"
#include "lab/service/call.h"

namespace gpuward::lab {

// Carries a stream between Docker and the caller, for as long as the caller is a member. Docker's socket is never
// handed over: it would take any request.
class Relay {
 public:
  enum class End { output_ended, detached, caller_gone };

  struct Controls {
    std::function<void(const TerminalSize&)> resize;
    std::function<void(int)> signal;
    bool input_can_end = false;  // where it cannot, Docker would end the output in its place
  };

  Relay(Call& call, std::string group, HttpStream& stream, Opening opening, Controls controls)
      : call_(call),
        group_(std::move(group)),
        stream_(stream),
        opening_(opening),
        controls_(std::move(controls)),
        splitter_(opening.tty) {}

  Ruling<End> run();

 private:
  Ruling<std::optional<End>> pass_output();
  std::optional<End> take_frame();
  void pass_input();

  Call& call_;
  std::string group_;
  HttpStream& stream_;
  Opening opening_;
  Controls controls_;
  docker::OutputSplitter splitter_;
  std::string input_;  // that Docker has yet to take
};

}  // namespace gpuward::lab
