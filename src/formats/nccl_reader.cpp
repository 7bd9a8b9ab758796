#include "formats/nccl_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::size_t kMostHosts = 4096;
constexpr std::size_t kMostHostsInACopy = 64;
constexpr std::size_t kMostSizes = 64;
constexpr std::size_t kLongestName = 253;
constexpr std::int64_t kMostWrong = 1'000'000'000'000'000;

// Takes off tags of kinds that split_prefixes does not know, such as "[job-7]". Then the "#".
std::string_view without_tags(std::string_view text) {
  constexpr int kMostTags = 4;
  for (int tags = 0; tags < kMostTags; ++tags) {
    std::string_view rest = text;
    const std::string_view word = take_word(rest);
    const bool is_date = word.size() >= 10 && is_digit(word[0]) && word[4] == '-' && word[7] == '-';
    if (word.starts_with('#') || !(is_date || word.starts_with('[') || contains(word, ":"))) break;
    text = rest;
  }
  take_spaces(text);
  take(text, "#");
  return trim(text);
}

// "Avg bus bandwidth    : 438.028 OK" gives "438.028 OK".
std::optional<std::string_view> value_of(std::string_view text, std::string_view label) {
  if (!take(text, label)) return std::nullopt;
  take_spaces(text);
  return take(text, ":") ? std::optional(trim(text)) : std::nullopt;
}

void add_size(std::vector<NcclSize>& sizes, const NcclRow& row) {
  const auto at = std::ranges::lower_bound(sizes, row.bytes, {}, &NcclSize::bytes);
  if (at != sizes.end() && at->bytes == row.bytes) {
    at->busbw = std::max(at->busbw, row.busbw);
    return;
  }
  sizes.insert(at, {row.bytes, row.busbw});
  if (sizes.size() > kMostSizes) sizes.erase(sizes.begin());
}

}  // namespace

// "gpu08: Test NCCL failure common.cu:1279 'remote process exited or there was a network error / '"
std::optional<std::string_view> failing_nccl_host(std::string_view text) {
  const std::size_t at = text.find(": Test ");
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view what = text.substr(at + 2);
  if (!what.starts_with("Test CUDA failure") && !what.starts_with("Test NCCL failure") &&
      !what.starts_with("Test timeout ("))
    return std::nullopt;
  const std::string_view before = text.substr(0, at);
  return before.substr(before.find_last_of(" :\t") + 1);
}

bool NcclReader::read(const Line& line, std::string_view text) {
  text = without_tags(text);
  if (read_row(text, line) || read_preamble(text, line) || read_rank(text, line) || read_summary(text, line) ||
      read_failure(line)) {
    return true;
  }
  if (!run_ || !contains(line.text, " NCCL INFO ")) return false;
  run_->last_line = line.number;
  return true;
}

NcclReader::Run& NcclReader::run_at(Stage stage, const Line& line) {
  if (run_ && stage != Stage::body && stage <= run_->stage) finish();
  if (!run_) run_ = Run{.values = {.source = contents_.place(line.number)}};
  run_->stage = stage;
  run_->last_line = line.number;
  return *run_;
}

bool NcclReader::read_preamble(std::string_view text, const Line& line) {
  if (text.starts_with("nccl-tests version ") && contains(text, "nccl-headers")) {
    run_at(Stage::version, line);
  } else if (const auto program = value_of(text, "Collective test starting")) {
    run_at(Stage::name, line).values.collective = program->substr(0, std::min(program->find("_perf"), kLongestName));
  } else if ((text.starts_with("nThread ") || text.starts_with("nGpus")) && contains(text, "minBytes")) {
    run_at(Stage::options, line).validates = !contains(text, "validation: 0");
  } else if (text == "Using devices" && (run_ || contains(line.text, "#"))) {
    run_at(Stage::devices, line);
  } else if (NcclTable table; table.read_heading(text)) {
    run_at(Stage::body, line).table = std::move(table);
  } else {
    return false;
  }
  return true;
}

// "Rank  8 Group  0 Pid 283693 on gpu08 device  0 [0000:1b:00] NVIDIA H100"
bool NcclReader::read_rank(std::string_view text, const Line& line) {
  if (!take(text, "Rank ") || !parse_integer(take_word(text))) return false;
  text = after(text, " on ").value_or("");
  const std::string_view host = take_word(text);
  if (take_word(text) != "device" || !contains(text, "[")) return false;
  Run& run = run_at(Stage::body, line);
  run.values.ranks = run.values.ranks.value_or(0) + 1;
  add_host(run, host, line);
  return true;
}

void NcclReader::add_host(Run& run, std::string_view host, const Line& line) {
  host = host.substr(0, kLongestName);
  if (host.empty() || run.hosts.size() > kMostHosts || !run.hosts.emplace(host).second) return;
  if (run.hosts.size() > kMostHosts)
    return contents_.add_problem(line.number, fmt::format("this nccl-tests run has more than {} hosts", kMostHosts));
  run.values.hosts.emplace_back(host);
}

bool NcclReader::read_row(std::string_view text, const Line& line) {
  if (!(run_ ? run_->table.claims(text) : NcclTable().claims(text))) return false;
  Run& run = run_at(Stage::body, line);
  if (run.first_row == 0) run.first_row = line.number;
  const auto outcome = run.table.read(text);
  if (!outcome) contents_.add_problem(line.number, outcome.error().message);
  const std::optional<NcclRow> row = outcome.value_or(std::nullopt);
  if (!row) return true;

  add_size(run.values.sizes, *row);
  if (!run.fastest || row->busbw >= run.fastest->busbw) run.fastest = row;
  if (row->wrong) run.values.wrong = std::min(run.values.wrong.value_or(0) + *row->wrong, kMostWrong);
  if (row->wrong > 0 && !run.values.first_wrong) run.values.first_wrong = quote(line);
  return true;
}

bool NcclReader::read_summary(std::string_view text, const Line& line) {
  if (auto errors = value_of(text, "Out of bounds values")) {
    Run& run = run_at(Stage::body, line);
    const bool failed = contains(*errors, "FAILED");
    const Number count = failed ? std::max<Number>(take_unsigned(*errors), 1) : take_unsigned(*errors);
    // This line counts failed rows, where the table counts elements. It says "0 OK" even if nothing was checked.
    if (count > 0 && !run.values.first_wrong) {
      run.values.wrong = std::min(count.value_or(0), kMostWrong);
      run.values.first_wrong = quote(line);
    }
    const bool checked = run.fastest ? run.fastest->is_checked || run.fastest->is_checked_in_place : run.validates;
    if (count && checked && !run.values.wrong) run.values.wrong = 0;
    return true;
  }
  auto average = value_of(text, "Avg bus bandwidth");
  if (!average) return false;
  NcclRun& values = run_at(Stage::body, line).values;
  if (average->empty()) return true;
  values.average_busbw = parse_nccl_figure(take_word(*average));
  if (!values.average_busbw) contents_.add_problem(line.number, "the average bus bandwidth is not a number");
  if (contains(*average, "FAILED")) values.below_own_minimum = quote(line);
  values.completion = Completion::complete;
  finish();
  return true;
}

bool NcclReader::read_failure(const Line& line) {
  const auto failing = failing_nccl_host(line.text);
  if (!failing) return false;
  const std::string_view host = *failing;
  const bool in_cuda = contains(line.text, ": Test CUDA failure");

  Run& run = run_at(Stage::body, line);
  if (!run.values.ranks) add_host(run, host, line);
  // Every rank reports a failure in NCCL, and the first is often a victim. One in CUDA is its own host's.
  const bool names_cause = in_cuda && run.values.suspects.empty() && run.hosts.contains(host);
  if (names_cause) run.values.suspects.emplace_back(host);
  if (names_cause || !run.values.failure) run.values.failure = quote(line);
  return true;
}

void NcclReader::finish() {
  if (!run_) return;
  Run run = std::move(*run_);
  run_.reset();
  NcclRun& values = run.values;
  if (values.failure) values.completion = Completion::failed;
  if (values.completion == Completion::cut_off)
    contents_.add_problem(run.last_line,
                          "the nccl-tests run ends before its summary: it hung, or was killed or cut off");
  if (values.completion == Completion::complete && run.first_row > 0 && !run.fastest)
    contents_.add_problem(run.first_row, "no row of this nccl-tests run fits the columns in its heading");
  if (run.fastest) values.peak_busbw = run.fastest->busbw;
  if (run.fastest && !values.collective) values.collective = infer_collective(*run.fastest, values.ranks.value_or(0));
  values.host_count = std::ssize(values.hosts);

  const std::vector<std::string> hosts = values.hosts.empty() ? std::vector<std::string>{""} : values.hosts;
  if (!contents_.has_room_for_tools(hosts.size(), run.last_line)) return;
  for (const std::string& host : hosts) {
    contents_.add_listing({.host = host.empty() || host == "localhost" ? Text() : host, .tools = {.nccl = {values}}});
    if (values.hosts.size() > kMostHostsInACopy) values.hosts.resize(kMostHostsInACopy);
  }
}

}  // namespace gpuward
