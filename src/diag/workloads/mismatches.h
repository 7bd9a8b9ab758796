#pragma once

#include <span>
#include <string_view>

#include "diag/workloads/bench.h"

namespace gpuward {

// The host's own check of what `buffer` held, as `words`.
std::optional<Mismatches> check_on_host(std::span<const kernels::U64> words, Buffer buffer, const Pattern& pattern);

// "3 words".
std::string count_of(const Mismatches& found);

// Ends `result` with wrong data. `where` follows "3 words wrong", as in "after the copy".
void report_wrong_data(TestResult& result, const Mismatches& found, std::string_view where);

}  // namespace gpuward
