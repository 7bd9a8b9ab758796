#include <poll.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/files.h"
#include "base/lists.h"
#include "base/text.h"
#include "store/hub/libpq.h"
#include "store/hub/sql.h"

namespace gpuward::fleet {
namespace {

constexpr Seconds kLongestSilence{20};  // longer than the server lets a statement run
constexpr Oid kBigint = 20;
constexpr Oid kText = 25;
constexpr std::string_view kLockNotAvailable = "55P03";

// Each gives way to `options` in the URL. A plan that was made while a table was small must serve when it has grown.
constexpr std::string_view kSettings = R"(
  SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
    ('idle_in_transaction_session_timeout', '5s'), ('lock_timeout', '6s'), ('statement_timeout', '15s'),
    ('enable_seqscan', 'off'), ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'), ('jit', 'off'),
    ('plan_cache_mode', 'force_generic_plan'), ('extra_float_digits', '3')
  ) AS ours (name, wanted) USING (name) WHERE source <> 'client')";
constexpr std::string_view kDurability =
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

// The numbers spell "gpuw" and "ard".
constexpr std::string_view kLock = "SELECT pg_advisory_xact_lock(1735423351, 6386276)";

// The server's own timeout misses a hub that froze halfway through sending its statements, or reading their answers.
constexpr std::string_view kEvictFrozenWriter = R"(
  SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND classid = 1735423351 AND objid = 6386276 AND granted AND datname = current_database()
    AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '5s')";

class PostgresRow final : public Sql::Row {
 public:
  PostgresRow(const Libpq& pq, const PGresult* result, int row) : pq_(pq), result_(result), row_(row) {}
  [[nodiscard]] Number number(int column) const override { return parsed<std::int64_t>(column); }
  [[nodiscard]] Decimal decimal(int column) const override { return parsed<double>(column); }

 private:
  [[nodiscard]] std::optional<std::string_view> stored(int column) const override {
    if (pq_.is_null(result_, row_, column) != 0) return std::nullopt;
    return std::string_view(pq_.value(result_, row_, column), pq_.length(result_, row_, column));
  }

  template <class T>
  [[nodiscard]] std::optional<T> parsed(int column) const {
    const auto text = stored(column);
    T value{};
    if (!text || std::from_chars(text->data(), text->data() + text->size(), value).ec != std::errc()) return {};
    return value;
  }

  const Libpq& pq_;
  const PGresult* result_;
  int row_;
};

class PostgresSql final : public Sql {
 public:
  PostgresSql(const Libpq& pq, PgConnection connection) : pq_(pq), connection_(std::move(connection)) {
    send(kSettings);
    send(kDurability);
  }

  [[nodiscard]] bool is_postgres() const override { return true; }

  void begin(Purpose purpose) override {
    keeps_plans_ = purpose != Purpose::search;
    if (purpose == Purpose::write) {
      // Each statement after the lock then sees all that the last writer did.
      send("BEGIN ISOLATION LEVEL READ COMMITTED");
      send(kLock);
      return;
    }
    send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    send("SET LOCAL idle_in_transaction_session_timeout = '1min'");  // a reader holds nobody up
    if (purpose == Purpose::search) {
      send("SET LOCAL enable_seqscan = on");
      send("SET LOCAL enable_hashjoin = on");
      send("SET LOCAL plan_cache_mode = force_custom_plan");
    }
  }

  bool roll_back() override {
    std::ranges::fill(awaited_, OnRow());
    wait();
    if (is_lost_) return false;
    const bool was_locked_out = state_ == kLockNotAvailable;
    error_.reset();
    state_.clear();
    // Whatever was to be prepared after the error has not been.
    prepared_.clear();
    keeps_plans_ = false;
    send("ROLLBACK");
    send("DEALLOCATE ALL");
    if (was_locked_out) send(kEvictFrozenWriter);
    wait();
    return !error_;
  }

  void wait() override {
    const std::vector<OnRow> awaited = std::exchange(awaited_, {});
    if (is_lost_ || awaited.empty()) return;
    if (pq_.pipeline_sync(connection_.get()) != 1) return lose();
    for (const OnRow& on_row : awaited) {
      const Answer answer = next_answer();
      if (!answer) return lose();
      take_answer(answer.get(), on_row);
      if (is_lost_) return;
      if (next_answer()) return lose();  // a null ends each statement's answers
    }
    const Answer last = next_answer();
    if (!last || pq_.result_status(last.get()) != PGRES_PIPELINE_SYNC) lose();
  }

  [[nodiscard]] std::optional<Error> error() const override { return error_; }

 private:
  using Answer = std::unique_ptr<PGresult, decltype(&PQclear)>;

  void submit(std::string_view sql, const Values& values, OnRow on_row) override {
    if (error_) return;
    std::vector<std::string> digits(values.size());
    std::vector<const char*> texts(values.size());
    std::vector<Oid> types(values.size(), kText);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (const auto* number = std::get_if<Number>(&values[i])) {
        types[i] = kBigint;
        if (*number) texts[i] = (digits[i] = std::to_string(**number)).c_str();
      } else if (const Text& text = std::get<Text>(values[i])) {
        texts[i] = text->c_str();
      }
    }
    const int count = static_cast<int>(values.size());
    const int sent = keeps_plans_ ? pq_.send_prepared(connection_.get(), prepare(sql, types).c_str(), count,
                                                      texts.data(), nullptr, nullptr, 0)
                                  : pq_.send_query(connection_.get(), replace_all(sql, "?", "$").c_str(), count,
                                                   types.data(), texts.data(), nullptr, nullptr, 0);
    if (sent != 1) return lose();
    awaited_.push_back(std::move(on_row));
  }

  const std::string& prepare(std::string_view sql, const std::vector<Oid>& types) {
    if (const auto found = prepared_.find(sql); found != prepared_.end()) return found->second;
    const std::string& name = prepared_.emplace(sql, fmt::format("s{}", prepared_.size())).first->second;
    if (pq_.send_prepare(connection_.get(), name.c_str(), replace_all(sql, "?", "$").c_str(),
                         static_cast<int>(types.size()), types.data()) != 1) {
      lose();
    }
    awaited_.emplace_back();
    return name;
  }

  Answer next_answer() {
    PGconn* connection = connection_.get();
    const Deadline deadline = deadline_in(kLongestSilence);
    while (!is_lost_ && pq_.is_busy(connection) != 0) {
      const int unsent = pq_.flush(connection);
      if (pq_.is_busy(connection) == 0) break;  // to flush may read too
      pollfd watched{pq_.socket(connection), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN), 0};
      const int ready = unsent < 0 ? 0 : ::poll(&watched, 1, static_cast<int>(time_left(deadline).count() * 1000));
      if (unsent >= 0 && ready == 0) {
        lose(fmt::format("the server has not answered for {}", format_duration(kLongestSilence)));
      } else if (ready < 0 && errno != EINTR) {
        lose(errno_text());
      } else if (unsent < 0 || pq_.consume_input(connection) != 1) {
        lose();
      }
    }
    return {is_lost_ ? nullptr : pq_.get_result(connection), pq_.clear};
  }

  void take_answer(const PGresult* answer, const OnRow& on_row) {
    if (pq_.result_status(answer) != PGRES_FATAL_ERROR) {
      for (int row = 0; on_row && row < pq_.row_count(answer); ++row) on_row(PostgresRow(pq_, answer, row));
      return;
    }
    const char* state = pq_.error_field(answer, PG_DIAG_SQLSTATE);
    const char* message = pq_.error_field(answer, PG_DIAG_MESSAGE_PRIMARY);
    if (state == nullptr || message == nullptr) return lose();
    state_ = state;
    // Bad data, a broken constraint, a limit. After anything else another server may be the one to use.
    constexpr auto kClassesOfTheChange = std::to_array<std::string_view>({"22", "23", "54"});
    is_lost_ = state_ != kLockNotAvailable && !holds(kClassesOfTheChange, state_.substr(0, 2));
    if (!error_) error_ = Error{message};
  }

  void lose(const Text& why = {}) {
    if (!error_) error_ = Error{why ? *why : last_error(pq_, connection_.get())};
    is_lost_ = true;
  }

  const Libpq& pq_;
  PgConnection connection_;
  std::map<std::string, std::string, std::less<>> prepared_;  // their names
  std::vector<OnRow> awaited_;                                // one for each command that has been sent
  std::optional<Error> error_;
  std::string state_;  // the error's SQLSTATE
  bool is_lost_ = false;
  bool keeps_plans_ = false;
};

}  // namespace

Result<std::unique_ptr<Sql>> open_postgres(const std::string& url) {
  const Result<Libpq>& pq = libpq();
  if (!pq) return fail(pq.error());
  auto connection = connect_to_primary(*pq, url);
  if (!connection) return fail(connection.error());
  auto sql = std::make_unique<PostgresSql>(*pq, std::move(*connection));
  sql->wait();
  if (const auto error = sql->error()) return fail(*error);
  return sql;
}

}  // namespace gpuward::fleet
