#pragma once

#include <map>
#include <span>

#include "base/journal.h"
#include "hub/answers.h"
#include "hub/hub.h"

// The API as a table, from which come both its dispatch and its OpenAPI description.

namespace gpuward::fleet {

constexpr std::string_view kApiRoot = "/api/v1";

struct Parameter {
  enum class Type { text, integer, number, flag };

  std::string_view name;
  std::string_view meaning;
  Type type = Type::text;
  std::vector<std::string_view> choices;
  std::int64_t most = std::int64_t{1} << 53;  // of an integer; none is negative
};

template <NamedEnum Enum>
Parameter choice(std::string_view name, std::string_view meaning) {
  constexpr auto kNames = names_of(Enum{});
  return {.name = name, .meaning = meaning, .choices = {kNames.begin(), kNames.end()}};
}

// A request's parameters, once they have been found to be those of its route.
class Query {
 public:
  static Result<Query> read(std::string_view text, std::span<const Parameter> parameters);

  [[nodiscard]] Text text(std::string_view name) const;
  [[nodiscard]] Number integer(std::string_view name) const;
  [[nodiscard]] Decimal number(std::string_view name) const;
  [[nodiscard]] Flag flag(std::string_view name) const;
  template <NamedEnum Enum>
  [[nodiscard]] std::optional<Enum> choice(std::string_view name) const {
    return enum_named<Enum>(text(name).value_or(""));
  }

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

struct Call {
  Hub& hub;
  const HttpRequest& request;
  Session caller;
  std::string subject;  // what stands for the braces in the route's path
  Query query;
  double now = 0;
};

struct Route {
  std::string_view method;
  std::string_view path;  // under kApiRoot
  std::string_view name;
  std::string_view summary;
  HttpResponse (*handle)(const Call&);
  std::string_view answer;  // the names of their schemas
  std::vector<Parameter> parameters;
  std::string_view request;
  Role role = Role::viewer;
};
using Routes = std::vector<Route>;

Routes present_routes();  // from memory
Routes past_routes();     // from the database
Routes action_routes();
const Routes& all_routes();

std::string describe_api();

// Runs `query` on the database in another thread, and answers with what `finish` makes of its result on the loop.
template <class T>
HttpResponse from_database(Hub& hub, const std::function<Result<T>(HubStore&)>& query,
                           const std::function<HttpResponse(T)>& finish) {
  constexpr std::size_t kMostWaiting = 64;
  if (hub.database().problem()) return database_refusal();
  if (hub.database().waiting_reads() >= kMostWaiting) return refusal(503, "too many queries are waiting");
  return {.later = [&hub, query, finish](const HttpResponse::Reply& reply) {
    hub.database().read(query, [finish, reply](Result<T> found) {
      if (!found) journal("a query failed: {}", found.error().message);
      reply(found ? finish(std::move(*found)) : database_refusal());
    });
  }};
}

}  // namespace gpuward::fleet
