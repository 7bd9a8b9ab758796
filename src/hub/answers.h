#pragma once

#include "codec/fleet_codec.h"
#include "model/uplink.h"
#include "net/http.h"

namespace gpuward::fleet {

inline HttpResponse json_answer(std::string json, unsigned status = 200) {
  return {.status = status,
          .body = std::move(json),
          .content_type = "application/json",
          .headers = {{"Cache-Control", "no-store"}}};
}

inline HttpResponse answer_with(const auto& value) {
  return json_answer(present(value));
}

inline HttpResponse refusal(unsigned status, std::string why) {
  HttpResponse response = json_answer(present(Refusal{std::move(why)}), status);
  if (status == 429 || status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

inline HttpResponse no_such(std::string_view kind, std::string_view name) {
  return refusal(404, fmt::format("there is no {} '{}'", kind, name));
}

// The cause goes to the hub's log: it can name hosts and accounts.
inline HttpResponse database_refusal() {
  return refusal(503, "the hub cannot use its database; its log has the cause");
}

// For a handler that is itself late, and may be given an answer that is later still.
inline void pass_on(HttpResponse response, const HttpResponse::Reply& reply) {
  response.later ? response.later(reply) : reply(std::move(response));
}

}  // namespace gpuward::fleet
