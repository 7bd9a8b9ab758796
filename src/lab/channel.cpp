#include "lab/channel.h"

#include <array>

#include "net/unix_socket.h"

namespace gpuward::lab {
namespace {

using Heading = std::array<char, 8>;

}  // namespace

Result<void> Channel::send(Kind kind, std::string_view bytes) const {
  Heading heading{static_cast<char>(kind)};
  for (std::size_t byte = 0; byte < 4; ++byte) heading.at(7 - byte) = static_cast<char>(bytes.size() >> (8 * byte));
  return send_all(socket_, {heading.data(), heading.size()}, bytes);
}

void Channel::set_patience(Seconds patience) {
  patience_ = patience;
  gpuward::set_patience(socket_, patience);
}

Result<void> Channel::fill(std::span<char> space, Deadline deadline) const {
  while (!space.empty()) {
    const auto count = receive_some(socket_, space);
    if (!count) return fail(count.error());
    if (*count == 0) return fail("the connection was closed");
    space = space.subspan(*count);
    if (!space.empty() && patience_ > Seconds(0) && time_left(deadline) == Seconds(0)) return fail("no answer in time");
  }
  return {};
}

Result<Channel::Frame> Channel::receive() {
  const Deadline deadline = deadline_in(patience_);
  Heading heading{};
  if (const auto filled = fill(heading, deadline); !filled) return fail(filled.error());
  std::size_t length = 0;
  for (const char byte : std::span(heading).subspan(4)) length = length << 8 | static_cast<unsigned char>(byte);
  if (heading[1] != 0 || heading[2] != 0 || heading[3] != 0) return fail("the message is not one of gpuward lab's");
  if (length > largest_frame_) return fail("the message is longer than {} MiB", largest_frame_ >> 20);
  if (buffer_.size() < length) buffer_.resize(length);
  return fill({buffer_.data(), length}, deadline).map([&] {
    return Frame{static_cast<Kind>(heading.front()), {buffer_.data(), length}};
  });
}

}  // namespace gpuward::lab
