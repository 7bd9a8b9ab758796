#pragma once

#include "base/budget.h"
#include "hub/hub.h"
#include "hub/intake.h"

namespace gpuward::fleet {

// Decides who is asking and whether they may, and hands the request to its route.
class FrontDoor {
 public:
  // `is_local`: the hub listens on loopback only.
  FrontDoor(EventLoop& loop, Hub& hub, bool is_local) : hub_(hub), intake_(loop, hub), is_local_(is_local) {}

  std::size_t largest_body(const HttpRequest& request);
  HttpResponse answer(const HttpRequest& request);

 private:
  HttpResponse answer_api(const HttpRequest& request);
  [[nodiscard]] std::optional<Session> caller_of(const HttpRequest& request) const;
  [[nodiscard]] bool is_from_another_site(const HttpRequest& request) const;

  Hub& hub_;
  Intake intake_;
  bool is_local_;
  Budget second_looks_{10, 200};
};

}  // namespace gpuward::fleet
