#include "tenancy/throttle.h"

namespace gpuward::lab {

Ruling<void> Throttle::admit(std::int64_t uid, double now_s) {
  if (uid == 0) return {};
  Use& use = users_[uid];
  if (use.open >= kMostOpenEach)
    return refuse(Rule::limit, "a user can have {} lab commands running at once; end some", kMostOpenEach);
  if (open_ >= kMostOpen)
    return refuse(Rule::limit, "{} lab commands are running, which is the most; an administrator can end some",
                  kMostOpen);
  if (!use.commands.spend(1, now_s))
    return refuse(Rule::limit, "a user can give {} lab commands a second; try again in a moment", kPerSecond);
  ++use.open;
  ++open_;
  return {};
}

void Throttle::release(std::int64_t uid) {
  if (uid == 0) return;
  --users_[uid].open;
  --open_;
}

}  // namespace gpuward::lab
