#pragma once

namespace gpuward::demo {

// Durations are measured on `steady`, which --speed hurries. Dates cannot run ahead of the hub's.
struct Clock {
  double steady = 0;  // seconds since the demo started, and so negative in its past
  double date = 0;    // seconds since 1970
};

constexpr double kMinute = 60;
constexpr double kHour = 3600;
constexpr double kDay = 86400;

// The past that is simulated: long enough to compare one week with another, and with jobs in its last part.
constexpr double kPast = 14 * kDay;
constexpr double kPastWithJobs = 2 * kDay;

}  // namespace gpuward::demo
