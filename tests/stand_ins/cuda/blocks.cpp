#include "cuda/blocks.h"

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <vector>

namespace stand_in {
namespace {

using boost::context::fiber;

fiber scheduler;

void run_in_turns(const std::function<void()>& thread) {
  static boost::context::pooled_fixedsize_stack stacks(64 << 10);
  std::vector<fiber> fibers;
  fibers.reserve(running.threads);
  for (unsigned i = 0; i < running.threads; ++i) {
    fibers.emplace_back(std::allocator_arg, stacks, [&](fiber&& caller) {
      scheduler = std::move(caller);
      thread();
      return std::move(scheduler);
    });
  }
  for (unsigned left = running.threads; left > 0;) {
    for (running.thread = 0; running.thread < running.threads; ++running.thread) {
      fiber& next = fibers[running.thread];
      if (!next) continue;
      next = std::move(next).resume();
      if (!next) --left;
    }
  }
}

}  // namespace

Running running;

void yield() {
  scheduler = std::move(scheduler).resume();
}

void run_grid(const Grid& grid, const std::function<void()>& thread) {
  running.blocks = grid.blocks;
  running.threads = grid.threads;
  for (running.block = 0; running.block < grid.blocks; ++running.block) {
    if (grid.threads_wait) {
      run_in_turns(thread);
      continue;
    }
    for (running.thread = 0; running.thread < grid.threads; ++running.thread) thread();
  }
}

}  // namespace stand_in
