#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

// For short lists, where a linear search is the right tool.

namespace gpuward {

bool holds(const auto& list, const auto& value) {
  return std::find(std::begin(list), std::end(list), value) != std::end(list);
}

template <class T>
void add_once(std::vector<T>& list, const auto& value) {
  if (!holds(list, value)) list.emplace_back(value);
}

template <class T>
void append(std::vector<T>& list, std::vector<T> more) {
  list.insert(list.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace gpuward
