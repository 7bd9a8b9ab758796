// What dcgmi diag, health and nvlink -e print with --json.

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/dcgmi_report.h"
#include "formats/dcgmi_tree.h"
#include "formats/document.h"

namespace gpuward {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kLargestMib = 4;
constexpr int kDeepest = 32;

const Json& member(const Json& object, std::initializer_list<const char*> spellings) {
  static const Json absent;
  for (const char* key : spellings) {
    if (const auto found = object.find(key); found != object.end()) return *found;
  }
  return absent;
}

// Versions disagree on whether an id is a number or a string.
std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
}

// A string, or a list of strings or of objects that hold one.
std::vector<std::string> messages_in(const Json& value) {
  std::vector<std::string> messages;
  const auto add = [&](const Json& item) {
    std::string text = text_of(item.is_object() ? member(item, {"warning", "warnings"}) : item);
    if (!text.empty()) messages.push_back(std::move(text));
  };
  if (value.is_array()) {
    std::ranges::for_each(value, add);
  } else {
    add(value);
  }
  return messages;
}

// False if the entry has no status that is known.
bool read_result(const Json& entry, const std::string& test, std::size_t line, DcgmiReportBuilder& builder) {
  const std::string word = text_of(member(entry, {"status"}));
  std::string_view rest = word;
  const auto status = take_dcgm_status(rest);
  if (!status) return entry.is_null();  // the place of a GPU that did not run the test

  const std::string group = text_of(member(entry, {"entity_group"}));
  const std::string ids =
      group.empty() || group == "GPU" ? text_of(member(entry, {"entity_id", "gpu_id", "gpu_ids"})) : "";
  std::vector<std::string> messages = messages_in(member(entry, {"warnings"}));
  if (messages.empty() && status == DcgmStatus::skip) messages = messages_in(member(entry, {"info"}));
  // DCGM 3 gives one id, the last, for all the messages of a deployment check. Each message names its own GPU.
  const bool id_holds = messages.size() < 2 || !group.empty();
  const Number gpu = parse_integer(ids);
  if (messages.empty() || status == DcgmStatus::pass) builder.add(line, test, *status, gpu);
  for (const std::string& message : messages) {
    builder.add(line, test, status == DcgmStatus::pass ? DcgmStatus::warn : *status,
                id_holds || !contains(message, "GPU ") ? gpu : std::nullopt, message);
  }
  return true;
}

bool read_diag(const Json& root, std::size_t line, Contents& contents) {
  const Json& diag = member(root, {"DCGM Diagnostic", "DCGM GPU Diagnostic"});
  if (diag.is_null()) return false;
  DcgmiReportBuilder builder(contents, "dcgmi diag", line);
  for (const Json* holder : {&root, &diag, &member(root, {"metadata"})}) {
    const std::string version = text_of(member(*holder, {"version"}));
    if (std::string_view rest = version; !version.empty()) builder.report().version = take_version(rest);
    if (const Json& error = member(*holder, {"runtime_error"}); !error.is_null())
      builder.report().failure = text_of(error);
  }
  bool is_whole = true;
  for (const Json& category : member(diag, {"test_categories"})) {
    for (const Json& test : member(category, {"tests"})) {
      const std::string name = text_of(member(test, {"name"}));
      const Json& summary = member(test, {"test_summary"});
      const Json& results = member(test, {"results"});
      is_whole = read_result(summary, name, line, builder) && is_whole && !(summary.is_null() && results.empty());
      for (const Json& entry : results) is_whole = read_result(entry, name, line, builder) && is_whole;
    }
  }
  builder.finish(is_whole, line);
  return true;
}

void flatten(const Json& branches, std::size_t line, std::vector<DcgmiEntry>& entries) {
  if (!branches.is_object()) return;
  for (const auto& [label, branch] : branches.items()) {
    entries.push_back({label, text_of(member(branch, {"value"})), line});
    for (const Json& more : member(branch, {"overflow"})) entries.push_back({"", text_of(more), line});
    flatten(member(branch, {"children"}), line, entries);
  }
}

bool read_json(const Json& root, std::size_t line, Contents& contents) {
  if (read_diag(root, line, contents)) return true;
  if (const Json& iterations = member(root, {"iterations"}); iterations.is_array()) {
    const auto read =
        std::ranges::count_if(iterations, [&](const Json& each) { return read_diag(each, line, contents); });
    const bool is_whole = read > 0 && read == std::ssize(iterations);
    if (!is_whole) contents.add_problem(line, "an iteration of dcgmi diag has no results");
    return true;
  }
  std::vector<DcgmiEntry> entries;
  for (const Json& title : member(root, {"header"})) entries.push_back({text_of(title), "", line});
  flatten(member(root, {"body"}), line, entries);
  return read_dcgmi_tree(entries, true, contents);
}

// So that JSON which is cut off does not swallow the output after it.
bool could_be_json(std::string_view text) {
  if (take(text, "[")) take_spaces(text);
  return text.empty() || contains("{}],\"", text.substr(0, 1)) || text.starts_with("null") ||
         text.find_first_not_of("0123456789+-.e,") == std::string_view::npos;
}

class DcgmiJson final : public Document {
 public:
  explicit DcgmiJson(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (first_line_ == 0) {
      first_line_ = line.number;
      // The brace that opens indented JSON stands on an earlier line.
      if (!text.starts_with('{')) add("{");
    } else if (depth_ <= 0 || !could_be_json(text)) {
      return false;
    }
    add(text);
    last_line_ = line.number;
    return true;
  }

  void finish() override {
    if (too_large_) {
      return contents_.add_problem(
          first_line_,
          fmt::format("dcgmi's JSON is larger than {} MiB, or nested more than {} deep", kLargestMib, kDeepest));
    }
    if (depth_ > 0) return contents_.add_problem(last_line_, "dcgmi's JSON is cut off");
    try {
      if (!read_json(Json::parse(text_), first_line_, contents_))
        contents_.add_problem(first_line_, "this JSON is not that of dcgmi diag, health --check or nvlink --errors");
    } catch (const Json::exception& error) {
      const std::string_view why = after(error.what(), " - ").value_or(error.what());
      contents_.add_problem(first_line_,
                            fmt::format("dcgmi's JSON is damaged: {:.200}", why.substr(0, why.find("; last read"))));
    }
  }

 private:
  // Stops at the brace that closes the whole, for a prompt may follow on the same line.
  void add(std::string_view text) {
    bool in_string = false;
    std::size_t length = 0;
    while (length < text.size()) {
      const char c = text[length++];
      if (c == '"') in_string = !in_string;
      if (in_string && c == '\\') ++length;
      if (in_string) continue;
      if (c == '{' || c == '[') too_large_ = ++depth_ > kDeepest || too_large_;
      if ((c == '}' || c == ']') && --depth_ == 0) break;
    }
    too_large_ = too_large_ || text_.size() + length > kLargestMib << 20;
    if (!too_large_) text_.append(text.substr(0, length)).push_back('\n');
  }

  Contents& contents_;
  std::string text_;
  std::size_t first_line_ = 0;
  std::size_t last_line_ = 0;
  std::int64_t depth_ = 0;
  bool too_large_ = false;
};

}  // namespace

std::unique_ptr<Document> open_dcgmi_json(std::string_view line, Contents& contents) {
  constexpr auto kFirstKeys = std::to_array<std::string_view>(
      {R"("DCGM Diagnostic")", R"("DCGM GPU Diagnostic")", R"("Overall Result")", R"("body")", R"("header")"});
  const bool has_brace = take(line, "{");
  take_spaces(line);
  const bool opens = std::ranges::any_of(kFirstKeys, [&](std::string_view key) {
    return line.starts_with(key) || (has_brace && key.starts_with("\"DCGM") && contains(line, key));
  });
  return opens ? std::make_unique<DcgmiJson>(contents) : nullptr;
}

}  // namespace gpuward
