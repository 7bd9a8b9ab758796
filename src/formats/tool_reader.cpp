#include "formats/tool_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/dcgmi_report.h"

namespace gpuward {
namespace {

constexpr std::size_t kMostStreams = 4096;
constexpr std::size_t kMostOpenMib = 64;
constexpr std::array kOpeners{open_dcgmi_diag, open_dcgmi_tree, open_dcgmi_json, open_dcgmi_complaint};

// By these a report is known even behind a prefix that is not.
bool is_telltale(std::string_view text) {
  constexpr auto kTelltales = std::to_array<std::string_view>(
      {"| Diagnostic  ", "| Fail - ", "| Health Monitor Report", "| Overall Health", "| NVLINK Error Counts",
       "\"DCGM Diagnostic", "\"DCGM GPU Diagnostic", "\"Health Monitor Report", "\"NVLINK Error Counts", "# nThread ",
       "# Out of bounds values :", "# Avg bus bandwidth    :", "Error: Unable to connect to host engine",
       "Error: Unable to complete diagnostic", "Error: Unable to run diagnostic", "Error: Health watches not enabled"});
  return std::ranges::any_of(kTelltales, [&](std::string_view words) { return contains(text, words); });
}

// A storm has millions of these. A report can quote one, but only in a row or a string.
bool is_driver_message(std::string_view text) {
  const std::size_t at = text.find("NVRM: ");
  if (at == std::string_view::npos) return false;
  const std::string_view before = text.substr(0, at);
  return (!contains(before, "|") && !contains(before, "\"")) || contains(text, R"("_TRANSPORT":"kernel")");
}

// Only "host:pid:tid [device" may stand before it, and no piece of a row.
bool is_only_nccl_log(std::string_view text) {
  const std::size_t at = text.find("] NCCL INFO ");
  if (at == std::string_view::npos) return false;
  const std::string_view before = trim(text.substr(0, at));
  return before.find(' ') == before.rfind(' ');
}

// Lines of a report that say nothing. The log's reader would make a node of their prefix.
bool is_stamped_filler(const PrefixedLine& split, const Line& line) {
  const std::string_view text = trim(split.text);
  const bool is_filler = text == "{" || text == "#" || text.starts_with("\"version\"") || is_plain_rule(text);
  return is_filler && parse_log_line(line.text).speaker != LogLine::Speaker::unknown;
}

}  // namespace

bool ToolReader::read(const Line& line) {
  if (streams_.empty() && is_driver_message(line.text)) return false;
  if (line.text.starts_with('{') && contains(line.text, "\"MESSAGE\"")) {
    const auto entry = parse_journal_entry(line.text, journal_);
    if (entry) return entry->speaker == LogLine::Speaker::program && read_journal_entry(*entry, line.number);
  }
  // journalctl indents the further lines of a message to where the first began.
  if (!log_header_.empty() && line.text.find_first_not_of(' ') >= log_header_.size() &&
      line.text.size() > log_header_.size()) {
    return read_message(split_prefixes({.text = log_header_}), line.text.substr(log_header_.size()), line.number);
  }
  const PrefixedLine split = split_prefixes({.text = line.text});
  log_header_ = split.program.empty() ? "" : line.text.substr(0, line.text.size() - split.text.size());
  // rsyslog spells out tabs and line breaks.
  if (!split.program.empty() && contains(split.text, "#01"))
    return read_message(split, replace_all(replace_all(split.text, "#011", "\t"), "#012", "\n"), line.number);
  return read_split(split, line);
}

bool ToolReader::read_journal_entry(const LogLine& entry, std::size_t number) {
  const std::string_view tag = entry.tag.empty() ? "unknown" : entry.tag;
  return read_message({.origin = fmt::format("{} {} ", entry.host, tag), .host = entry.host, .program = tag},
                      entry.message, number);
}

// One entry of a log, which may hold many lines.
bool ToolReader::read_message(const PrefixedLine& frame, std::string_view message, std::size_t number) {
  bool is_read = false;
  while (!message.empty()) {
    const Line line{take_line(message), number};
    PrefixedLine split = frame;
    split.text = line.text;
    is_read = read_split(split_prefixes(std::move(split)), line) || is_read;
  }
  return is_read;
}

void ToolReader::pass(const Line& line) {
  if (heading_.read({.text = line.text}) == HostHeading::Change::hosts) close_all();
}

bool ToolReader::read_split(const PrefixedLine& split, const Line& line) {
  if (runs_ > 0 && is_only_nccl_log(split.text)) {
    last_line_ = line.number;
    return true;
  }
  const HostHeading::Change change = heading_.read(split);
  if (change == HostHeading::Change::hosts) close_all();
  if (change != HostHeading::Change::none) return false;

  auto stream = streams_.find(split.origin);
  if (stream == streams_.end() || !stream->second->has_run) {
    if (const auto failed = run_that_failed(split); failed != streams_.end()) stream = failed;
  }
  if (stream == streams_.end() ? begin_stream(split, line) : read_in(stream, split, line)) return true;
  if (runs_ > 0 && contains(split.text, " NCCL INFO ")) return true;

  // The second half of a torn row can begin with what looks like a label.
  if (split.layers > 0 && trim(split.text).ends_with('|') && !contains(split.text, "| ")) {
    const PrefixedLine outer = split_prefixes({.text = line.text}, split.layers - 1);
    if (stream = streams_.find(outer.origin); stream != streams_.end() && read_in(stream, outer, line)) return true;
  }
  if (split.program.empty()) hosts_.read_launcher_message({split.text, line.number});
  if (!is_telltale(split.text)) return is_stamped_filler(split, line);
  hosts_.add_unread(sender_of(split), line.number,
                    "this is output of dcgmi or nccl-tests, but it lacks its start or has an unknown prefix");
  return true;
}

// Under MPI the first task prints the run, and any task may print its failure.
ToolReader::Streams::iterator ToolReader::run_that_failed(const PrefixedLine& split) {
  const auto host = runs_ > 0 ? failing_nccl_host(split.text) : std::nullopt;
  if (!host) return streams_.end();
  const auto named = std::ranges::find_if(streams_, [&](const auto& each) { return each.second->nccl.names(*host); });
  if (named != streams_.end()) return named;
  return std::ranges::find_if(streams_, [&, hosts = sender_of(split).hosts](const auto& each) {
    return each.second->nccl.awaits_ranks() && each.second->sender.hosts == hosts;
  });
}

Sender ToolReader::sender_of(const PrefixedLine& split) const {
  const std::string_view heading = heading_.hosts_of(split);
  return {std::string(heading.empty() ? split.host : heading), std::string(split.task),
          split.is_from_host || !heading.empty()};
}

bool ToolReader::begin_stream(const PrefixedLine& split, const Line& line) {
  if (!spare_) spare_ = std::make_unique<Stream>(contents_.file, Sender{});
  if (!read_dcgmi(*spare_, split, line) && !spare_->nccl.read(line, split.text)) return false;
  spare_->sender = sender_of(split);
  spare_->last_line = last_line_ = line.number;
  if (streams_.size() == kMostStreams && busy_ < kMostStreams) {
    for (auto at = streams_.begin(); at != streams_.end();) at = at->second->is_busy ? std::next(at) : close(at);
  }
  const auto at = streams_.emplace(split.origin, std::move(spare_)).first;
  if (streams_.size() <= kMostStreams) {
    settle(at);
    return true;
  }
  hosts_.add_unread(at->second->sender, line.number,
                    fmt::format("more than {} hosts or tasks print their tests at once", kMostStreams));
  bytes_ -= at->second->bytes;
  streams_.erase(at);
  return true;
}

bool ToolReader::read_in(Streams::iterator at, const PrefixedLine& split, const Line& line) {
  Stream& stream = *at->second;
  const bool is_read = read_dcgmi(stream, split, line) || stream.nccl.read(line, split.text);
  if (is_read) stream.last_line = last_line_ = line.number;
  if (bytes_ > kMostOpenMib << 20 && stream.dcgmi) {
    stream.read.add_problem(line.number, fmt::format("more than {} MiB of dcgmi reports are open", kMostOpenMib));
    close_dcgmi(stream);
  }
  settle(at);
  return is_read;
}

bool ToolReader::read_dcgmi(Stream& stream, const PrefixedLine& split, const Line& line) {
  const std::string_view text = trim(split.text);
  if (!stream.dcgmi || !stream.dcgmi->take({split.text, line.number})) {
    std::unique_ptr<Document> next;
    for (const auto open : kOpeners) {
      if (!next) next = open(text, stream.read);
    }
    // Another process that logs under the same tag does not end a report.
    if (next || split.program == stream.program) close_dcgmi(stream);
    if (!next) return false;
    stream.dcgmi = std::move(next);
    stream.program = split.program;
    stream.dcgmi->take({split.text, line.number});
  }
  stream.bytes += text.size();
  bytes_ += text.size();
  if (!text.empty()) stream.may_have_ended = is_plain_rule(text) || text.ends_with('}') || text.starts_with("Error: ");
  return true;
}

void ToolReader::close_dcgmi(Stream& stream) {
  if (stream.dcgmi) stream.dcgmi->finish();
  stream.dcgmi.reset();
  bytes_ -= std::exchange(stream.bytes, 0);
}

// Hands on what a stream has finished, and drops it if nothing is open. Gives the next stream.
ToolReader::Streams::iterator ToolReader::settle(Streams::iterator at) {
  Stream& stream = *at->second;
  hosts_.add(stream.read, stream.sender, stream.last_line);
  const auto recount = [](std::size_t& count, bool& was, bool is) {
    count = count + (is ? 1 : 0) - (was ? 1 : 0);
    was = is;
  };
  recount(runs_, stream.has_run, stream.nccl.is_open());
  recount(busy_, stream.is_busy, stream.has_run || (stream.dcgmi && !stream.may_have_ended));
  return stream.has_run || stream.dcgmi ? std::next(at) : streams_.erase(at);
}

ToolReader::Streams::iterator ToolReader::close(Streams::iterator at) {
  close_dcgmi(*at->second);
  at->second->nccl.finish();
  return settle(at);
}

bool ToolReader::expects_more(std::size_t line) const {
  // A short wait after what looks like the end keeps a log with many reports fast.
  constexpr std::size_t kLongestSilence = 10'000;
  constexpr std::size_t kSilenceAfterAnEnd = 200;
  return !streams_.empty() && line < last_line_ + (busy_ > 0 ? kLongestSilence : kSilenceAfterAnEnd);
}

void ToolReader::close_all() {
  while (!streams_.empty()) close(streams_.begin());
}

void ToolReader::finish() {
  close_all();
  hosts_.finish();
}

}  // namespace gpuward
