#pragma once

#include <map>

#include "base/budget.h"
#include "tenancy/ruling.h"

namespace gpuward::lab {

// Keeps one user from taking the service from the others. Root is never held back.
class Throttle {
 public:
  static constexpr int kMostOpenEach = 64;
  static constexpr int kMostOpen = 1024;
  static constexpr double kPerSecond = 20;
  static constexpr double kBurst = 300;

  Ruling<void> admit(std::int64_t uid, double now_s);
  void release(std::int64_t uid);

 private:
  struct Use {
    int open = 0;
    Budget commands{kPerSecond, kBurst};
  };

  std::map<std::int64_t, Use> users_;
  int open_ = 0;
};

}  // namespace gpuward::lab
