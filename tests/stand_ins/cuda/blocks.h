#pragma once

#include <array>
#include <functional>

// Runs a kernel's grid on the CPU, one block after another.

namespace stand_in {

struct Grid {
  unsigned blocks = 0;
  unsigned threads = 0;
  bool threads_wait = false;  // for each other, so that each needs a stack of its own
};

void run_grid(const Grid& grid, const std::function<void()>& thread);

// What a kernel's thread can see.
struct Running {
  unsigned blocks = 0;
  unsigned block = 0;
  unsigned threads = 0;
  unsigned thread = 0;
  unsigned at_barrier = 0;
  unsigned barriers_passed = 0;
  bool spoils_next_product = false;
  alignas(1024) std::array<char, 227 << 10> shared_memory{};
};
extern Running running;

// Lets the block's other threads run.
void yield();

}  // namespace stand_in
