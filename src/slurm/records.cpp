#include "slurm/records.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "slurm/record_fields.h"

namespace gpuward {
namespace {

using Kind = SlurmRecord::Kind;
constexpr auto kNowhere = std::string_view::npos;

// Some of these keys also begin a line inside another kind of record, so the rest of the line decides.
struct Head {
  Kind kind;
  std::string_view key;
  std::string_view with;
  std::string_view without;
};

constexpr auto kHeads = std::to_array<Head>({
    {Kind::job, "JobId=", "", ""},
    {Kind::node, "NodeName=", "", " CoreIDs="},
    {Kind::partition, "PartitionName=", "", ""},
    {Kind::reservation, "ReservationName=", " StartTime=", ""},
    {Kind::licence, "LicenseName=", "", ""},
    {Kind::association, "ClusterName=", " Account=", ""},
    {Kind::qos, "QOS=", "(", ""},
});

std::optional<Kind> head_of(std::string_view line) {
  take_spaces(line);
  for (const Head& head : kHeads) {
    if (line.starts_with(head.key) && contains(line, head.with) &&
        (head.without.empty() || !contains(line, head.without)))
      return head.kind;
  }
  return std::nullopt;
}

std::size_t indent_of(std::string_view line) {
  return line.find_first_not_of(" \t");
}

// Whether a job's text so far stops inside its name or comment, and what follows holds the field that closes it.
bool stops_in_user_text(std::string_view so_far, std::string_view rest) {
  if (so_far.size() > 16 * kLongestUserText) return false;
  rest = rest.substr(0, kLongestUserText);
  if (find_job_owner(so_far) == kNowhere) return find_job_owner(rest) != kNowhere;
  const auto comment = after(so_far, " Comment=");
  return comment && !contains(*comment, " StdIn=") && contains(so_far, " BatchFlag=1") && contains(rest, " StdIn=");
}

// Takes the record at the front of `text`. A blank line does not end it, as a paste can double every line break.
std::string_view take_record(std::string_view& text, Kind kind) {
  const std::string_view whole = text;
  const std::size_t margin = indent_of(take_line(text));
  bool after_blank = false;
  while (!text.empty()) {
    std::string_view rest = text;
    const std::string_view line = take_line(rest);
    const std::size_t indent = indent_of(line);
    if (indent != kNowhere) {
      const bool has_key = key_length(line.substr(indent)) > 0;
      const bool outside = indent <= margin || (after_blank && kind != Kind::qos);
      const bool is_heading = !has_key && line.substr(indent).starts_with("JOBID");  // squeue indents it
      const bool ends = is_heading || (outside && (!has_key || head_of(line)));
      if (ends && (kind != Kind::job || !stops_in_user_text(whole.substr(0, whole.size() - text.size()), text))) break;
    }
    after_blank = indent == kNowhere;
    text = rest;
  }
  return whole.substr(0, whole.size() - text.size());
}

std::string_view take_other(std::string_view& text) {
  const std::string_view whole = text;
  for (std::string_view rest = text; !rest.empty() && !head_of(take_line(rest));) text = rest;
  return whole.substr(0, whole.size() - text.size());
}

}  // namespace

std::optional<std::string_view> SlurmRecord::find(std::string_view key) const {
  for (const auto& [name, value] : fields) {
    if (name == key) return value;
  }
  return std::nullopt;
}

std::string_view SlurmRecord::operator[](std::string_view key) const {
  const std::string_view value = find(key).value_or("");
  return value == "(null)" || value == "N/A" ? "" : value;
}

void read_slurm_records(std::string_view text, const SlurmRecordSink& sink) {
  SlurmRecord record;
  for (std::size_t line = 1; !text.empty();) {
    const auto kind = head_of(text.substr(0, text.find('\n')));
    const std::string_view taken = kind ? take_record(text, *kind) : take_other(text);
    if (kind) {
      record.kind = *kind;
      record.text = taken;
      record.line = line;
      split_fields(record);
      sink.on_record(record);
    } else if (sink.on_other) {
      sink.on_other(taken, line);
    }
    line += std::ranges::count(taken, '\n');
  }
}

}  // namespace gpuward
