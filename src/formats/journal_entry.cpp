#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/log_line.h"

namespace gpuward {
namespace {

using Json = nlohmann::json;

// Picks the few fields that matter out of an entry without building a tree, so that nesting costs nothing.
class EntryReader final : public Json::json_sax_t {
 public:
  explicit EntryReader(JournalStorage& storage) : storage_(storage) {}

  [[nodiscard]] std::optional<LogLine> line() const {
    if (!has_message_ || (realtime_.empty() && transport_.empty() && storage_.tag.empty())) return std::nullopt;
    // Any program can call itself "kernel", but only journald sets the transport.
    const bool from_kernel = transport_.empty() ? storage_.tag == "kernel" : transport_ == "kernel";
    LogLine line{.speaker = from_kernel ? LogLine::Speaker::kernel : LogLine::Speaker::program,
                 .is_syslog = true,
                 .uptime = seconds(source_monotonic_.empty() ? monotonic_ : source_monotonic_),
                 .host = storage_.host,
                 .tag = storage_.tag,
                 .boot_id = storage_.boot_id,
                 .message = storage_.message};
    if (const Decimal wall = seconds(realtime_)) line.wall = WallStamp{*wall, BootLog::WallClock::utc};
    return line;
  }

  bool key(std::string& name) override {
    if (depth_ != 1) return true;
    has_message_ = has_message_ || name == "MESSAGE";
    const std::array<std::pair<std::string_view, std::string*>, 8> wanted{{
        {"MESSAGE", &storage_.message},
        {"_HOSTNAME", &storage_.host},
        {"SYSLOG_IDENTIFIER", &storage_.tag},
        {"_BOOT_ID", &storage_.boot_id},
        {"_TRANSPORT", &transport_},
        {"__REALTIME_TIMESTAMP", &realtime_},
        {"__MONOTONIC_TIMESTAMP", &monotonic_},
        {"_SOURCE_MONOTONIC_TIMESTAMP", &source_monotonic_},
    }};
    const auto* field = std::ranges::find_if(wanted, [&](const auto& entry) { return entry.first == name; });
    target_ = field != wanted.end() ? field->second : nullptr;
    return true;
  }
  bool string(std::string& value) override {
    if (target_ != nullptr) *target_ = value;
    return true;
  }
  // A field that is not valid text comes as an array of its bytes.
  bool number_unsigned(std::uint64_t value) override {
    if (target_ != nullptr) *target_ += depth_ == 1 ? std::to_string(value) : std::string(1, static_cast<char>(value));
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return ++depth_ <= kDeepest; }
  bool start_array(std::size_t /*size*/) override { return ++depth_ <= kDeepest; }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr int kDeepest = 8;

  static Decimal seconds(std::string_view microseconds) {
    constexpr std::int64_t kYear2200 = 7'258'118'400'000'000;
    const Number value = parse_integer(microseconds);
    return value >= 0 && value < kYear2200 ? Decimal(static_cast<double>(*value) / 1e6) : std::nullopt;
  }

  JournalStorage& storage_;
  std::string transport_;
  std::string realtime_;
  std::string monotonic_;
  std::string source_monotonic_;
  std::string* target_ = nullptr;
  int depth_ = 0;
  bool has_message_ = false;
};

}  // namespace

std::optional<LogLine> parse_journal_entry(std::string_view text, JournalStorage& storage) {
  for (std::string* field : {&storage.host, &storage.tag, &storage.boot_id, &storage.message}) field->clear();
  EntryReader reader(storage);
  return Json::sax_parse(text, &reader) ? reader.line() : std::nullopt;
}

}  // namespace gpuward
