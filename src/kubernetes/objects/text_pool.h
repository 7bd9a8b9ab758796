#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace gpuward::k8s {

// Holds the texts that objects point to. They stay where they are when the pool is moved.
class TextPool {
 public:
  TextPool() = default;
  TextPool(TextPool&&) noexcept = default;
  TextPool& operator=(TextPool&&) noexcept = default;
  TextPool(const TextPool&) = delete;
  TextPool& operator=(const TextPool&) = delete;
  ~TextPool() = default;

  std::string_view shared(std::string_view text);  // one copy, however often it is asked for
  std::string_view copy(std::string_view text);    // for what is unlikely to recur

 private:
  std::string_view& slot_of(std::string_view text);

  std::deque<std::string> blocks_;
  std::vector<std::string_view> slots_;  // an open-addressed hash table
  std::size_t used_slots_ = 0;
};

}  // namespace gpuward::k8s
