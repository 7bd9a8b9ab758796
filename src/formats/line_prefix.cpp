#include "formats/line_prefix.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "formats/host_list.h"
#include "formats/timestamps.h"

namespace gpuward {
namespace {

constexpr std::size_t kLongestPrefix = 1024;

bool is_number(std::string_view word) {
  return !word.empty() && word.size() < 10 && std::ranges::all_of(word, is_digit);
}

// Words that begin a message where pdsh, or a syslog, has the host.
bool is_reserved(std::string_view word) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"error", "warning", "warn", "info", "debug", "notice", "note", "fatal", "stdout",
                                       "stderr", "ssh", "sudo", "srun", "clush", "nvrm", "kernel"});
  return word.size() < 8 && holds(kWords, to_lower(word));
}

void add_origin(PrefixedLine& line, std::string_view part) {
  line.origin.append(part).push_back(' ');
}

// Leaves the text's own indent.
bool take_gap(std::string_view& text) {
  return text.empty() || take(text, " ") || take(text, "\t");
}

// "10:00:00", or the seconds of dmesg, `ts %s` and journalctl -o short-unix.
bool take_bare_time(std::string_view& text, bool is_bracketed) {
  const std::string_view word = text.substr(0, text.find_first_not_of("0123456789.:"));
  const bool is_clock = word.size() >= 8 && word[2] == ':' && word[5] == ':';
  const std::size_t point = word.find('.');
  const bool is_seconds = point != std::string_view::npos && (is_bracketed || point == 10);
  if (is_clock || is_seconds) text.remove_prefix(word.size());
  return is_clock || is_seconds;
}

bool take_time(std::string_view& text) {
  std::string_view rest = text;
  const bool is_bracketed = take(rest, "[");
  take_spaces(rest);
  const bool has_weekday = !rest.empty() && is_letter(rest.front());
  const auto numeric = take_numeric_stamp(rest);
  if (!numeric && !take_named_month_stamp(rest) && !take_bare_time(rest, is_bracketed)) return false;
  if (numeric && has_weekday && !numeric->utc_offset) take_word(rest);  // the zone, in journalctl -o short-full
  if ((is_bracketed && !take(rest, "]")) || !take_gap(rest)) return false;
  text = rest;
  return true;
}

// "prolog[12]:"
bool is_syslog_tag(std::string_view word) {
  return word.size() > 1 && word.ends_with(':') && (is_letter(word.front()) || contains("/(_.", word.substr(0, 1)));
}

// A time, with a syslog's "host tag: " or a container runtime's "stdout F " if one follows.
bool take_log_header(PrefixedLine& line) {
  std::string_view text = line.text;
  if (take(text, "<") && take_unsigned(text) && take(text, ">")) take(text, "1 ");
  if (!take_time(text)) return false;
  if (!take(text, "stdout F")) take(text, "stderr F");
  line.text = text;

  std::string_view host = take_word(text);
  std::string_view tag = host;
  const std::size_t open = host.find('[');
  if (host.ends_with("]:") && is_syslog_tag(host) && is_number(host.substr(open + 1, host.size() - open - 3))) {
    host = {};  // journalctl --no-hostname
  } else if (!is_host_list(host) || is_reserved(host) || is_number(host)) {
    return true;
  } else {
    tag = take_word(text);
    // BusyBox puts the facility here.
    if (tag.starts_with("user.") || tag.starts_with("daemon.")) tag = take_word(text);
  }
  if (is_syslog_tag(tag)) {
    tag.remove_suffix(1);
  } else if (take_word(text).empty() || !take(text, " - -")) {  // RFC 5424: a process id, and two empty fields
    return true;
  }
  if (!take_gap(text)) return true;
  line.text = text;
  line.program = tag;
  if (!host.empty() && !line.is_from_host) line.host = host;
  add_origin(line, host);
  add_origin(line, tag.substr(0, tag.find('[')));
  return true;
}

// grep's "messages:" and "41:", which are told from a message only by the time after them.
bool take_grep_place(PrefixedLine& line) {
  std::string_view text = line.text;
  const std::size_t colon = text.substr(0, kLongestPrefix).find_first_of(": ");
  if (line.layers > 0 || colon == std::string_view::npos || text[colon] != ':') return false;
  text.remove_prefix(colon + 1);
  if (std::string_view rest = text; take_unsigned(rest) && take(rest, ":")) text = rest;
  if (std::string_view rest = text; text.starts_with(' ') || !take_time(rest)) return false;
  line.text = text;
  return true;
}

// pdsh's "gpu01: " and srun's " 0: ".
bool take_label(PrefixedLine& line) {
  std::string_view text = line.text;
  std::string_view label = take_word(text);
  if (!label.ends_with(':') || label.size() > kLongestPrefix || !take_gap(text)) return false;
  label.remove_suffix(1);
  if (is_number(label)) {
    line.task = label;
  } else {
    // nccl-tests names its own host before a failure, and a shell names itself before a complaint.
    const bool is_message = text.starts_with("Test ") || text.starts_with("line ") || text.starts_with("dcgmi: ");
    if (is_message || is_reserved(label) || !is_host_list(label)) return false;
    // Where the host is known, a further word is more often a script's name.
    if (line.host.empty() || (!line.is_from_host && std::ranges::any_of(label, is_digit))) {
      line.host = label;
      line.task = {};
      line.is_from_host = true;
    }
  }
  add_origin(line, label);
  line.text = text;
  return true;
}

// Open MPI's "[1,3]<stdout>:", which may have a time in or before it.
bool take_mpirun_tag(PrefixedLine& line) {
  constexpr std::size_t kLongestTag = 160;
  const std::size_t at = line.text.substr(0, kLongestTag).find("<std");
  if (at == std::string_view::npos) return false;
  const std::string_view tag = line.text.substr(0, at);
  std::string_view text = line.text.substr(at);
  // A tag comes again in the middle of a line that was written in pieces.
  if (!line.task.empty() && !tag.starts_with('[')) return false;
  if (!take(text, "<stdout>:") && !take(text, "<stderr>:")) return false;
  std::string_view rank = after(tag, ",").value_or("");
  rank = rank.substr(0, rank.find(']'));
  if (is_number(rank)) {
    line.task = rank;
    add_origin(line, rank);
  }
  line.text = text;
  return true;
}

// MPICH's "[3] ", and "[pod/name/container] " from kubectl logs --prefix.
bool take_bracketed_task(PrefixedLine& line) {
  std::string_view text = line.text;
  std::string_view label = text.starts_with('[') ? take_word(text) : "";
  if (!label.ends_with(']') || label.size() > kLongestPrefix || !take_gap(text)) return false;
  label = label.substr(1, label.size() - 2);
  if (!is_number(label) && !label.starts_with("pod/")) return false;
  line.task = label.substr(0, label.find('/', std::string_view("pod/").size()));
  add_origin(line, label);
  line.text = text;
  return true;
}

}  // namespace

PrefixedLine split_prefixes(PrefixedLine line, int most_layers) {
  while (line.layers < most_layers && (take_log_header(line) || take_label(line) || take_bracketed_task(line) ||
                                       take_grep_place(line) || take_mpirun_tag(line))) {
    ++line.layers;
  }
  return line;
}

std::string name_of_task(std::string_view task, std::string_view launcher) {
  if (task.starts_with("pod/")) return std::string(task);
  return fmt::format("task {}{}{}", task, launcher.empty() ? "" : " of ", launcher);
}

bool is_task_name(std::string_view name) {
  return name.starts_with("task ") || name.starts_with("pod/");
}

}  // namespace gpuward
