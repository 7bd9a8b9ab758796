#pragma once

#include <string>
#include <vector>

#include "fleet/notices.h"
#include "hub/hub_parts.h"
#include "net/http_connection.h"

namespace gpuward::fleet {

// Delivers one target's stored notices, one at a time and in order, while this hub leads. A notice is removed only
// after it has been delivered, so a kill between the two repeats that one.
class HeraldChannel {
 public:
  HeraldChannel(HubParts hub, const HubTarget& target, std::string key);

  void wake();  // there may be new notices

 private:
  void look();
  void deliver(const HubNotice& notice);
  void remove(std::int64_t id, Seconds pause);
  void repeat_alerts();
  void post(std::string body, std::function<void(const Result<HttpAnswer>&)> done);
  void note(const Result<HttpAnswer>& answer, bool has_failed);
  void rest();
  void after(Seconds pause, std::function<void()> step);

  // Drops the call if this has gone by then.
  auto guarded(auto handler) const {
    return [alive = std::weak_ptr(alive_), handler = std::move(handler)](const auto& result) {
      if (!alive.expired()) handler(result);
    };
  }

  HubParts hub_;
  std::string key_;
  bool repeats_alerts_;
  Url url_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  bool is_resting_ = true;
  bool was_woken_ = false;
  std::int64_t failures_ = 0;  // in a row
  double next_repeat_at_ = 0;
  std::vector<std::int64_t> to_repeat_;  // incidents
  std::function<void()> next_step_ = [this] { look(); };
  Timer timer_;
  Worker worker_;
};

}  // namespace gpuward::fleet
