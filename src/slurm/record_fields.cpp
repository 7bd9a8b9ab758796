#include "slurm/record_fields.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

using Keys = std::span<const std::string_view>;
using Kind = SlurmRecord::Kind;
constexpr auto kNowhere = std::string_view::npos;
constexpr std::size_t kMostFields = 512;

// Free text comes at the end of a record. From the first such key on, only these count as keys.
struct Tail {
  Keys free_text;
  Keys after_it;
};

constexpr auto kJobText = std::to_array<std::string_view>({"Command", "SubmitLine", "WorkDir", "AdminComment",
                                                           "SystemComment", "Comment", "Extra", "StdErr", "StdIn",
                                                           "StdOut", "BurstBuffer", "BurstBufferState", "MailUser"});
constexpr auto kAfterJobText =
    std::to_array<std::string_view>({"SegmentSize", "Switches", "Power", "GresEnforceBind", "KillOnInvalidDependent",
                                     "SpreadJob", "CpusPerTres", "MemPerTres", "TresBind", "TresFreq", "TresPerJob",
                                     "TresPerNode", "TresPerSocket", "TresPerTask", "NtasksPerTRES"});
constexpr auto kNodeText = std::to_array<std::string_view>({"Reason", "Comment", "Extra"});
constexpr auto kAfterNodeText = std::to_array<std::string_view>(
    {"InstanceId", "InstanceType", "ReservationName", "TLSCertTokenSet", "Topology", "Parameters"});
constexpr auto kComment = std::to_array<std::string_view>({"Comment"});

// Every version prints these for every job, in this order, before any free text but the name.
constexpr auto kJobSkeleton = std::to_array<std::string_view>(
    {"Priority=", "JobState=", "Reason=", "Dependency=", "Requeue=", "RunTime=", "TimeLimit=", "SubmitTime=",
     "StartTime=", "Partition=", "ReqNodeList=", "NumNodes=", "MinCPUsNode=", "Features=", "Licenses=", "WorkDir="});

Tail tail_of(Kind kind) {
  if (kind == Kind::job) return {kJobText, kAfterJobText};
  if (kind == Kind::node) return {kNodeText, kAfterNodeText};
  return {kComment, {}};
}

std::size_t skeleton_keys_in(std::string_view text) {
  std::size_t found = 0;
  for (const std::string_view key : kJobSkeleton) {
    const auto rest = after(text, key);
    if (!rest) continue;
    text = *rest;
    ++found;
  }
  return found;
}

// A name can hold the owner's fields too. The true ones are those that the most of a job's other fields follow.
std::size_t true_owner(std::string_view text, std::string_view& doubt) {
  constexpr int kMostTried = 64;
  std::size_t best = kNowhere;
  std::size_t best_keys = 0;
  std::size_t at = find_job_owner(text);
  for (int tried = 0; at != kNowhere && tried < kMostTried; ++tried) {
    const std::size_t next = find_job_owner(text, at + 1);
    const std::size_t keys = skeleton_keys_in(text.substr(at, next - at));
    if (best != kNowhere && keys == best_keys) doubt = "its name or comment imitates a job's fields";
    if (best == kNowhere || keys > best_keys) {
      best = at;
      best_keys = keys;
      doubt = {};
    }
    at = next;
  }
  if (doubt.empty() && best_keys < kJobSkeleton.size()) doubt = "it lacks fields that scontrol always prints";
  return best;
}

class Splitter {
 public:
  Splitter(SlurmRecord& record, bool one_line) : record_(record), tail_(tail_of(record.kind)), one_line_(one_line) {}

  void split(std::string_view text) {
    const std::size_t margin = text.find_first_not_of(" \t");
    while (!text.empty()) {
      std::string_view line = take_line(text);
      // The later lines of a drain reason stand under its first.
      const std::size_t indent = line.find_first_not_of(" \t");
      const bool continues = in_text_ && record_.kind == Kind::node && indent != kNowhere && indent >= margin + 7;
      bool first = true;
      for (std::string_view word = take_word(line); !word.empty(); word = take_word(line), first = false) {
        const std::size_t length = continues ? 0 : key_length(word);
        if (length > 0 && is_key(word.substr(0, length), first)) {
          begin_field(word.substr(0, length), word.substr(length + 1));
        } else if (in_text_ || (!first && !in_tail_)) {
          extend_field(word);
        } else if (first && !one_line_) {
          break;
        }
      }
    }
  }

 private:
  [[nodiscard]] bool is_key(std::string_view key, bool first_of_line) const {
    if (record_.fields.size() >= kMostFields) return false;
    if (!in_tail_) return true;
    return (first_of_line || one_line_ || !in_text_) && (holds(tail_.free_text, key) || holds(tail_.after_it, key));
  }

  void begin_field(std::string_view key, std::string_view value) {
    in_text_ = holds(tail_.free_text, key);
    in_tail_ = in_tail_ || in_text_;
    // What belongs after the last path and came before it was part of someone's text.
    if (in_text_ && (key == "WorkDir" || key == "StdOut"))
      std::erase_if(record_.fields, [&](const auto& field) { return holds(tail_.after_it, field.first); });
    record_.fields.emplace_back(key, value);
  }

  void extend_field(std::string_view word) {
    if (record_.fields.empty()) return;
    std::string_view& value = record_.fields.back().second;
    value = {value.empty() ? word.data() : value.data(), word.data() + word.size()};
  }

  SlurmRecord& record_;
  Tail tail_;
  bool one_line_;
  bool in_tail_ = false;
  bool in_text_ = false;
};

bool is_one_line(std::string_view text, std::string_view late_key) {
  return contains(take_line(text), late_key);
}

void split_job(SlurmRecord& record) {
  const std::string_view text = record.text;
  const std::size_t name_key = text.find("JobName=");
  const std::size_t owner = true_owner(text, record.doubt);
  if (name_key == kNowhere || owner == kNowhere || owner < name_key)
    return Splitter(record, is_one_line(text, " JobState=")).split(text);

  Splitter(record, true).split(text.substr(0, name_key));
  std::string_view name = trim(after(text.substr(name_key, owner - name_key), "=").value_or(""));
  // These stand between the name and the owner, the last first.
  for (const std::string_view key : {"HetJobIdSet=", "OriginalSLUID=", "SLUID="}) {
    const std::size_t word = name.find_last_of(" \n") + 1;
    if (word == 0 || !name.substr(word).starts_with(key)) continue;
    record.fields.emplace_back(key.substr(0, key.size() - 1), name.substr(word + key.size()));
    name = trim(name.substr(0, word));
  }
  record.fields.emplace_back("JobName", name);
  if (contains(name, "\nJobId=")) record.doubt = "its name imitates another job, or two records have run together";
  Splitter(record, is_one_line(text.substr(owner), " JobState=")).split(text.substr(owner));
}

}  // namespace

std::size_t key_length(std::string_view text) {
  if (text.empty() || text[0] < 'A' || text[0] > 'Z') return 0;
  const auto* end = std::ranges::find_if_not(
      text, [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == ':' || c == '/'; });
  return end != text.end() && *end == '=' ? end - text.begin() : 0;
}

std::size_t find_job_owner(std::string_view text, std::size_t from) {
  constexpr std::size_t kLongestOwner = 300;
  for (auto at = text.find("UserId=", from); at != kNowhere; at = text.find("UserId=", at + 1)) {
    if (at == 0 || !is_space(text[at - 1])) continue;
    std::string_view rest = text.substr(at, kLongestOwner);
    if (take_word(rest).ends_with(')') && take_word(rest).starts_with("GroupId=")) return at;
  }
  return kNowhere;
}

void split_fields(SlurmRecord& record) {
  record.fields.clear();
  record.doubt = {};
  if (record.kind == Kind::job) return split_job(record);
  Splitter(record, is_one_line(record.text, " State=")).split(record.text);
}

}  // namespace gpuward
