#include "formats/trace_reader.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/json_walk.h"
#include "formats/timestamps.h"

namespace gpuward {
namespace {

constexpr std::size_t kLongestValue = 1024;
constexpr double kMostDays = 100'000;

// Values as text; absent and null are empty.
struct Record {
  std::string node_id, event_time, event_type, fault_type, level, category, description;
  std::string schema, node, first_seen, last_seen;
  std::string opened_at, cleared_at, cleared_by, id, code, severity, action, pci, subject;
};

struct Field {
  std::string_view path;
  std::string Record::*value;
};
constexpr std::string_view kIncident = ".incidents[]";
constexpr auto kFields = std::to_array<Field>({{".node_id", &Record::node_id},
                                               {".event_time", &Record::event_time},
                                               {".event_type", &Record::event_type},
                                               {".fault_type", &Record::fault_type},
                                               {".fault_type.Level", &Record::level},
                                               {".fault_type.Class", &Record::category},
                                               {".fault_type.Desc", &Record::description},
                                               {".schema", &Record::schema},
                                               {".node", &Record::node},
                                               {".gpus[].first_seen", &Record::first_seen},
                                               {".gpus[].last_seen", &Record::last_seen},
                                               {".incidents[].opened_at", &Record::opened_at},
                                               {".incidents[].cleared_at", &Record::cleared_at},
                                               {".incidents[].cleared_by", &Record::cleared_by},
                                               {".incidents[].finding.id", &Record::id},
                                               {".incidents[].finding.code", &Record::code},
                                               {".incidents[].finding.severity", &Record::severity},
                                               {".incidents[].finding.action", &Record::action},
                                               {".incidents[].finding.pci", &Record::pci},
                                               {".incidents[].finding.subject", &Record::subject}});

template <class T>
bool is(const JsonItem& item) {
  return std::holds_alternative<T>(item.value);
}

std::string text_of(const JsonItem& item) {
  if (const auto* text = std::get_if<std::string_view>(&item.value)) return std::string(trim(*text));
  if (const auto* number = std::get_if<double>(&item.value)) return fmt::format("{}", *number);
  if (const auto* flag = std::get_if<bool>(&item.value)) return *flag ? "true" : "false";
  return is<JsonItem::List>(item) ? "[...]" : "";
}

tl::unexpected<Error> refuse(std::string_view field, std::string_view value, std::string_view wanted) {
  if (value.empty()) return fail("it has no {}, which must be {}", field, wanted);
  return fail("its {} is '{:.40}', and must be {}", field, printable(value), wanted);
}

Decimal parse_days(const std::string& text) {
  char* end = nullptr;
  const double days = std::strtod(text.c_str(), &end);
  return !text.empty() && *end == '\0' && std::abs(days) <= kMostDays ? Decimal(days) : std::nullopt;
}

Decimal parse_date(std::string_view text) {
  const auto stamp = take_numeric_stamp(text);
  return stamp && text.empty() ? Decimal(stamp->seconds) : std::nullopt;
}

std::string joined(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return join(parts, separator);
}

class TraceReader {
 public:
  TraceReader(const std::string& file, TraceBuilder& trace) : file_(file), trace_(trace) {}

  [[nodiscard]] bool has_recognised() const { return events_ + histories_ > 0; }

  Result<void> read(const JsonItem& item) {
    std::string_view path = item.path;
    const bool is_listed = take(path, "[]");
    if (path.empty() && is<JsonItem::End>(item)) return at(record_line_, "this record", end_record());
    if (path == kIncident && is<JsonItem::End>(item)) return at(incident_line_, "this incident", end_incident());
    if (path == ".gpus[]" && is<JsonItem::End>(item)) return end_gpu();
    if (is<JsonItem::End>(item)) return {};
    if (path.empty() || path == kIncident) {
      (path.empty() ? record_line_ : incident_line_) = item.line;
      const bool matters = path == kIncident || (is_listed && has_recognised());
      return matters && !is<JsonItem::Object>(item) ? fail("line {}: expected an object", item.line) : Result<void>();
    }
    is_history_ = is_history_ || (path == ".incidents" && is<JsonItem::List>(item));
    const auto* field = std::ranges::find(kFields, path, &Field::path);
    if (field == kFields.end()) return {};
    record_.*field->value = text_of(item);
    if ((record_.*field->value).size() <= kLongestValue) return {};
    return fail("line {}: {} is longer than {} bytes", item.line, path.substr(1), kLongestValue);
  }

 private:
  static Result<void> at(std::size_t line, std::string_view what, const Result<void>& outcome) {
    return outcome ? outcome : fail("line {}: cannot use {}: {}", line, what, outcome.error().message);
  }

  Result<void> end_record() {
    const bool is_event = !(record_.node_id.empty() && record_.event_time.empty() && record_.event_type.empty());
    Result<void> outcome = is_history_ ? end_history() : is_event ? end_event() : Result<void>();
    if (!is_history_ && !is_event && stranger_line_ == 0) stranger_line_ = record_line_;
    if (outcome && stranger_line_ > 0 && has_recognised()) {
      record_line_ = stranger_line_;
      return fail("it has neither the node_id of a fault event nor the incidents of a history");
    }
    record_ = {};
    times_.clear();
    is_history_ = false;
    return outcome;
  }

  Result<void> end_event() {
    const Decimal days = parse_days(record_.event_time);
    const std::string type = to_lower(record_.event_type);
    if (record_.node_id.empty() || record_.node_id == "[...]") return refuse("node_id", record_.node_id, "a name");
    if (!days) return refuse("event_time", record_.event_time, fmt::format("a number of days, up to {}", kMostDays));
    if (type != "fault_start" && type != "fault_end")
      return refuse("event_type", record_.event_type, "fault_start or fault_end");
    ++events_;
    return trace_.accept(TraceFormat::events).map([&] {
      trace_.add_event(record_.node_id,
                       joined({record_.fault_type, record_.level, record_.category, record_.description}, " / "),
                       *days * 86400, type == "fault_end");
    });
  }

  // These say how long the node was watched, and so how long an open incident has lasted.
  Result<void> end_gpu() {
    for (std::string* date : {&record_.first_seen, &record_.last_seen}) {
      if (const Decimal time = parse_date(std::exchange(*date, "")); time > 0) times_.push_back(*time);
    }
    return {};
  }

  Result<void> end_incident() {
    const Record read = std::exchange(record_, {.schema = record_.schema, .node = record_.node});
    const Decimal start = parse_date(read.opened_at);
    const Decimal end = parse_date(read.cleared_at);
    const auto severity = enum_named<Severity>(read.severity);
    const auto action = enum_named<Action>(read.action);
    constexpr std::string_view kDate = "a date such as 2026-01-05T10:00:00Z";
    if (!start) return refuse("opened_at", read.opened_at, kDate);
    if (!end && !read.cleared_at.empty()) return refuse("cleared_at", read.cleared_at, kDate);
    if (!severity) return refuse("finding.severity", read.severity, "info, warning or critical");
    if (!action) return refuse("finding.action", read.action, "an action such as reboot");
    if (incidents_.size() >= TraceBuilder::kMostEvents)
      return fail("the trace has more than {} events", TraceBuilder::kMostEvents);
    times_.insert(times_.end(), {*start, end.value_or(*start)});
    if (severity != Severity::critical) {
      trace_.add_warning();
      return {};
    }
    // An end before the start is a clock that was set back.
    incidents_.emplace_back(FaultCause{joined({read.id, read.code, read.pci, read.subject}, " "), action},
                            RecordedFault{.start = *start,
                                          .end = std::max(*start, end.value_or(0)),
                                          .is_unended = !end,
                                          .ended_by_reboot = read.cleared_by == "a reboot"});
    return {};
  }

  Result<void> end_history() {
    if (!record_.schema.empty() && record_.schema != "1") return refuse("schema", record_.schema, "1");
    const std::string node = record_.node.empty() ? fmt::format("{}#{}", file_, histories_) : record_.node;
    ++histories_;
    if (auto room = trace_.accept(TraceFormat::history); !room) return room;
    trace_.add_node(node);
    for (const double time : times_) trace_.add_time(time);
    for (const auto& [cause, fault] : std::exchange(incidents_, {})) trace_.add_incident(node, cause, fault);
    return {};
  }

  const std::string& file_;
  TraceBuilder& trace_;
  std::size_t events_ = 0;
  std::size_t histories_ = 0;
  std::size_t stranger_line_ = 0;  // of the first record that is neither

  // The record under way. A history may name its node last.
  Record record_;
  std::size_t record_line_ = 0;
  std::size_t incident_line_ = 0;
  bool is_history_ = false;
  std::vector<std::pair<FaultCause, RecordedFault>> incidents_;
  std::vector<double> times_;
};

}  // namespace

Result<bool> read_trace_text(std::string_view text, const std::string& file, TraceBuilder& trace) {
  TraceReader reader(file, trace);
  return walk_json(text, [&](const JsonItem& item) { return reader.read(item); }).map([&] {
    return reader.has_recognised();
  });
}

}  // namespace gpuward
