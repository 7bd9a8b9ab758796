#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

// Runs a property with a fixed seed, so that CI is repeatable. RC_PARAMS="seed=N max_success=M" explores further.
inline void expect_property(const auto& property) {
  ::setenv("RC_PARAMS", "seed=20260101 max_success=200", 0);
  EXPECT_TRUE(rc::check(property));
}
