#pragma once

#include <sys/mman.h>

#include <memory>

#include "base/files.h"

namespace gpuward {

template <class T>
struct Unmap {
  void operator()(T* value) const { ::munmap(value, sizeof(T)); }
};

// A value that a process shares with the children that it forks afterwards.
template <class T>
using Shared = std::unique_ptr<T, Unmap<T>>;

template <class T>
Result<Shared<T>> share_with_children() {
  void* memory = ::mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return fail("cannot map memory: {}", errno_text());
  return Shared<T>(new (memory) T{});
}

}  // namespace gpuward
