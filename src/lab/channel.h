#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace gpuward::lab {

// The connection between a command and the service: frames of a kind, three zero bytes, a big-endian length, and that
// many bytes.
class Channel {
 public:
  enum class Kind : std::uint8_t {
    // To the service.
    request = 1,
    input,  // empty at its end
    resize,
    signal,
    detach,
    // From it.
    opening = 16,
    output,
    errors,
    input_taken,  // in a session, input is sent one frame at a time, so that a signal never waits behind it
    progress,
    answer,
  };

  struct Frame {
    Kind kind = Kind::request;
    std::string_view bytes;  // until the next is received
  };

  static constexpr std::size_t kLargestRequest = 1 << 20;
  static constexpr std::size_t kLargestAnswer = 16 << 20;

  static std::string socket_in(const std::string& state_dir) { return state_dir + "/lab.sock"; }

  Channel(Fd socket, std::size_t largest_frame) : socket_(std::move(socket)), largest_frame_(largest_frame) {}

  Result<void> send(Kind kind, std::string_view bytes = {}) const;
  Result<Frame> receive();

  // No frame may take longer than this to come, or a write to go on; 0 is for ever.
  void set_patience(Seconds patience);

  [[nodiscard]] const Fd& socket() const { return socket_; }

 private:
  Result<void> fill(std::span<char> space, Deadline deadline) const;

  Fd socket_;
  std::size_t largest_frame_;
  Seconds patience_{0};
  std::vector<char> buffer_;
};

}  // namespace gpuward::lab
