#pragma once

#include <string>
#include <vector>

#include "model/active_test.h"
#include "model/report.h"
#include "views/style.h"

namespace gpuward {

std::string render_test_text(const TestRun& run, const NodeReport& node, const Style& style);

// The JSON of `check`, with a "test" object added.
std::string render_test_json(const TestRun& run, const NodeReport& node);

std::string render_past_tests_text(const std::vector<TestRun>& runs, const Style& style);
std::string render_past_tests_json(const std::vector<TestRun>& runs);

}  // namespace gpuward
