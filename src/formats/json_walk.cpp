#include "formats/json_walk.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace gpuward {
namespace {

using Json = nlohmann::json;

// An iterator that consumes the caller's view, since the library does not say how far it has read.
struct Cursor {
  // NOLINTBEGIN(readability-identifier-naming)
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;
  // NOLINTEND(readability-identifier-naming)

  std::string_view* rest = nullptr;

  char operator*() const { return rest->front(); }
  Cursor& operator++() {
    rest->remove_prefix(1);
    return *this;
  }
  bool operator==(const Cursor& /*end*/) const { return rest->empty(); }
};

// "[ops@login ~]$" is a prompt, and "[1]" a shell's job.
bool opens_document(std::string_view text) {
  const bool is_list = take(text, "[");
  if (!is_list && !take(text, "{")) return false;
  take_spaces(text);
  return !is_list || text.empty() || contains("[]{", text.substr(0, 1));
}

class Walk {
 public:
  Walk(std::string_view text, const std::function<Result<void>(const JsonItem&)>& visit)
      : rest_(text), counted_to_(text.data()), visit_(visit) {}

  Result<void> run() {
    bool has_document = false;
    std::size_t stray_line = 0;
    for (take_spaces(rest_); !rest_.empty(); take_spaces(rest_)) {
      if (opens_document(rest_)) {
        has_document = true;
        if (!Json::sax_parse(Cursor{&rest_}, Cursor{&rest_}, this, Json::input_format_t::json, false)) return outcome_;
        continue;
      }
      // To pass over a piece of a damaged document would lose its events in silence.
      const std::size_t number = line();
      const std::string_view text = take_line(rest_);
      if (stray_line == 0 && (contains(text, "\":") || contains(",]}", text.substr(0, 1)))) stray_line = number;
    }
    if (has_document && stray_line > 0)
      return fail("line {}: the JSON is damaged: this is outside any list or object", stray_line);
    return {};
  }

  // The library's SAX interface.
  bool null() { return give(nullptr); }
  bool boolean(bool value) { return give(value); }
  bool number_integer(std::int64_t value) { return give(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return give(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) { return give(value); }
  bool string(const std::string& value) { return give(std::string_view(value)); }
  static bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return give(JsonItem::Object{}) && descend(""); }
  bool start_array(std::size_t /*size*/) { return give(JsonItem::List{}) && descend("[]"); }
  bool end_object() { return end_array() && give(JsonItem::End{}); }

  bool end_array() {
    path_.resize(parents_.back());
    parents_.pop_back();
    return true;
  }

  bool key(const std::string& name) {
    path_.resize(parents_.back());
    path_.append(".").append(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
    const std::string_view why = after(error.what(), " - ").value_or("a number is too large");
    outcome_ = fail("line {}: the JSON is cut off or damaged: {}", line(), why.substr(0, why.find("; last read")));
    return false;
  }

 private:
  std::size_t line() {
    const char* here = rest_.data();
    line_ += std::count(std::exchange(counted_to_, here), here, '\n');
    return line_;
  }

  bool give(const decltype(JsonItem::value)& value) {
    // The parser reads one character past a number.
    outcome_ = visit_({path_, value, line() - (*(rest_.data() - 1) == '\n' ? 1 : 0)});
    return outcome_.has_value();
  }

  bool descend(std::string_view step) {
    parents_.push_back(path_.size());
    path_ += step;
    if (parents_.size() > kDeepestJson)
      outcome_ = fail("line {}: it is nested more than {} deep", line(), kDeepestJson);
    return outcome_.has_value();
  }

  std::string_view rest_;
  const char* counted_to_;
  std::size_t line_ = 1;
  std::string path_;
  std::vector<std::size_t> parents_;  // the lengths of their paths
  const std::function<Result<void>(const JsonItem&)>& visit_;
  Result<void> outcome_;
};

}  // namespace

Result<void> walk_json(std::string_view text, const std::function<Result<void>(const JsonItem&)>& visit) {
  return Walk(text, visit).run();
}

}  // namespace gpuward
