#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace gpuward {

// The least of the values that has `share` of the others below it.
template <class T>
std::optional<T> quantile(std::vector<T> values, double share) {
  if (values.empty()) return std::nullopt;
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(values.size() - 1)));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

template <class T>
std::optional<T> median(std::vector<T> values) {
  return quantile(std::move(values), 0.5);
}

}  // namespace gpuward
