#include "driver/cuda_device.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward::cuda {
namespace {

bool is_written_as(const Uuid& uuid, std::string_view text) {
  std::string digits;
  for (const unsigned char byte : uuid) digits += fmt::format("{:02x}", byte);
  return replace_all(to_lower(text), "-", "").ends_with(digits);
}

}  // namespace

Device::Device(Session& session, int position, std::string_view uuid) : session_(&session), position_(position) {
  // A fault must never be pinned on another GPU, whatever the driver made of the list of visible ones.
  int count = 0;
  session.call(position, kDeviceCount, &count);
  bool found = false;
  for (int ordinal = 0; ordinal < count && !found; ++ordinal) {
    Uuid its{};
    session.call(position, kDeviceAt, &handle_, ordinal);
    session.call(position, kDeviceUuid, &its, handle_);
    found = is_written_as(its, uuid);
  }
  if (!found) session.give_up(position, "CUDA does not show this device");

  session.call(position, kSetContextFlags, handle_, kSleepWhileWaiting);
  session.call(position, kRetainContext, &context_, handle_);
  int least = 0;
  int greatest = 0;
  call(kStreamPriorities, &least, &greatest);
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    call(kCreateStream, &streams_.at(i), kIndependentStream, i == kMain ? greatest : least);
    call(kCreateEvent, &ends_.at(i), 0);
  }
  call(kCreateEvent, &start_, 0);
}

int Device::attribute(Attribute which) {
  int value = 0;
  session_->call(position_, kDeviceAttribute, &value, which, handle_);
  return value;
}

std::size_t Device::free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  call(kMemoryInfo, &free, &total);
  // Such a GPU's memory is the host's, which must not be driven to its out-of-memory killer.
  return attribute(Attribute::integrated) != 0 ? free / 2 : free;
}

Address Device::allocate(std::size_t bytes) {
  Address address = 0;
  call(kAllocate, &address, bytes);
  return address;
}

Address Device::allocate_if_possible(std::size_t bytes) {
  make_current();
  Address address = 0;
  const Status status = session_->attempt(position_, kAllocate, &address, bytes);
  if (status != Status::out_of_memory) session_->check(position_, kAllocate.name, status);
  return status == Status::success ? address : 0;
}

void* Device::allocate_on_host(std::size_t bytes) {
  void* memory = nullptr;
  call(kAllocateOnHost, &memory, bytes, kPortableHostMemory);
  return memory;
}

bool Device::connect_to(const Device& peer) {
  int possible = 0;
  call(kCanAccessPeer, &possible, handle_, peer.handle_);
  return possible != 0 && session_->attempt(position_, kEnablePeerAccess, peer.context_, 0) == Status::success;
}

Module Device::load(const char* ptx) {
  Module module = nullptr;
  call(kLoadModule, &module, ptx);
  return module;
}

Kernel Device::find(Module module, const char* name, unsigned shared_bytes) {
  Kernel kernel = nullptr;
  call(kFindKernel, &kernel, module, name);
  if (shared_bytes > 0) call(kSetKernelAttribute, kernel, kMostDynamicSharedBytes, static_cast<int>(shared_bytes));
  return kernel;
}

void Device::read(void* into, Address from, std::size_t bytes) {
  await();  // so that a failed kernel shows there, and not in the copy
  call(kCopyToHost, into, from, bytes, stream());
  await();
}

double Device::time(std::span<const StreamName> names, const std::function<void()>& enqueue) {
  call(kRecordEvent, start_, stream(names.front()));
  enqueue();
  for (const StreamName name : names) call(kRecordEvent, ends_.at(name), stream(name));
  for (const StreamName name : names) await(name);
  float longest = 0;
  for (const StreamName name : names) {
    float milliseconds = 0;
    call(kMillisecondsBetween, &milliseconds, start_, ends_.at(name));
    longest = std::max(longest, milliseconds);
  }
  return longest / 1e3;
}

}  // namespace gpuward::cuda
