#include "store/hub/libpq.h"

#include <dlfcn.h>

#include <vector>

#include "base/text.h"

namespace gpuward::fleet {
namespace {

Result<Libpq> load() {
  void* library = ::dlopen("libpq.so.5", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return fail("its client library is needed; install libpq5 or libpq: {}", ::dlerror());
  Libpq pq;
  const char* missing = nullptr;
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(::dlsym(library, name));
    if (function == nullptr) missing = name;
  };
  find(pq.parse_options, "PQconninfoParse");
  find(pq.free_options, "PQconninfoFree");
  find(pq.connect, "PQconnectdbParams");
  find(pq.finish, "PQfinish");
  find(pq.status, "PQstatus");
  find(pq.error_message, "PQerrorMessage");
  find(pq.set_notice_processor, "PQsetNoticeProcessor");
  find(pq.set_nonblocking, "PQsetnonblocking");
  find(pq.socket, "PQsocket");
  find(pq.enter_pipeline_mode, "PQenterPipelineMode");
  find(pq.pipeline_sync, "PQpipelineSync");
  find(pq.send_prepare, "PQsendPrepare");
  find(pq.send_prepared, "PQsendQueryPrepared");
  find(pq.send_query, "PQsendQueryParams");
  find(pq.flush, "PQflush");
  find(pq.consume_input, "PQconsumeInput");
  find(pq.is_busy, "PQisBusy");
  find(pq.get_result, "PQgetResult");
  find(pq.clear, "PQclear");
  find(pq.result_status, "PQresultStatus");
  find(pq.error_field, "PQresultErrorField");
  find(pq.row_count, "PQntuples");
  find(pq.is_null, "PQgetisnull");
  find(pq.value, "PQgetvalue");
  find(pq.length, "PQgetlength");
  if (missing != nullptr) return fail("libpq.so.5 has no {}: install that of PostgreSQL 14 or later", missing);
  return pq;
}

// libpq's own complaints quote the URL, or the piece of a password that it has taken for a host or a port.
Result<void> check_url(const Libpq& pq, const std::string& url) {
  std::string_view rest = after(url, "://").value_or("");
  rest.remove_prefix(std::min(rest.find_first_of("@/"), rest.size()));
  if (!rest.empty() && contains(rest.substr(1, rest.find('?') - 1), "@")) {
    return fail("the URL has a stray @: in a name or a password, write %40 for @ and %2F for /");
  }
  PQconninfoOption* options = pq.parse_options(url.c_str(), nullptr);
  if (options == nullptr) return fail("the URL is malformed, or has a parameter that libpq does not know");
  pq.free_options(options);
  return {};
}

}  // namespace

const Result<Libpq>& libpq() {
  static const Result<Libpq> loaded = load();
  return loaded;
}

std::string last_error(const Libpq& pq, const PGconn* connection) {
  std::string line;
  for (const std::string_view word : split_words(pq.error_message(connection))) {
    line.append(line.empty() ? "" : " ").append(word);
  }
  return line.empty() ? "the connection was lost" : line;
}

Result<PgConnection> connect_to_primary(const Libpq& pq, const std::string& url) {
  if (const auto checked = check_url(pq, url); !checked) return fail(checked.error());
  // The URL overrides what comes before it.
  const std::vector<std::pair<const char*, const char*>> options = {{"target_session_attrs", "read-write"},
                                                                    {"connect_timeout", "5"},
                                                                    {"keepalives_idle", "5"},
                                                                    {"keepalives_interval", "2"},
                                                                    {"keepalives_count", "3"},
                                                                    {"tcp_user_timeout", "10000"},
                                                                    {"fallback_application_name", "gpuward"},
                                                                    {"dbname", url.c_str()},
                                                                    {nullptr, nullptr}};
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : options) {
    names.push_back(name);
    values.push_back(value);
  }
  // Only the call that blocks gives up on one host in time to try the next.
  PgConnection connection(pq.connect(names.data(), values.data(), 1), pq.finish);
  if (pq.status(connection.get()) != CONNECTION_OK || pq.set_nonblocking(connection.get(), 1) != 0 ||
      pq.enter_pipeline_mode(connection.get()) != 1) {
    return fail("{}", last_error(pq, connection.get()));
  }
  pq.set_notice_processor(
      connection.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  return connection;
}

}  // namespace gpuward::fleet
