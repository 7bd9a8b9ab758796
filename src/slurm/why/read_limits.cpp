#include "base/text.h"
#include "slurm/why/read.h"

namespace gpuward::why_job {
namespace {

// `value` is "4", "4(2)", or a list of "cpu=4(2)". The number in parentheses is the use, and "N" is no limit.
void add_limits(std::string_view key, std::string_view value, std::string_view subject, std::vector<Limit>& limits) {
  for (const std::string_view item : split(value, ',')) {
    const auto of_resource = after(item, "=");
    const std::string_view numbers = of_resource.value_or(item);
    const Number limit = parse_count(numbers.substr(0, numbers.find('(')));
    if (!limit) continue;
    const std::string_view used = after(numbers, "(").value_or("");
    limits.push_back({.key = std::string(key),
                      .resource = std::string(of_resource ? item.substr(0, item.find('=')) : ""),
                      .subject = std::string(subject),
                      .value = *limit,
                      .used = parse_count(used.substr(0, used.find(')')))});
  }
}

std::string without_id(std::string_view name) {
  return std::string(name.substr(0, name.find('(')));
}

}  // namespace

// A QOS repeats its keys for each account and user, under a line with the name, or with -o inside "name={...}".
std::vector<Limit> limits_of(const SlurmRecord& record) {
  constexpr std::size_t kLongestName = 256;
  std::vector<Limit> limits;
  std::string_view subject;
  std::string_view text = record.text.substr(0, record.text.find("Comment="));
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    if (const auto inside = after(word, "={")) {
      subject = word.substr(0, word.find('='));
      word = *inside;
    }
    if (word.ends_with('}')) word.remove_suffix(1);
    const std::string_view key = word.substr(0, word.find('='));
    if (key == word) {
      subject = word;
    } else if (key.size() < kLongestName &&
               (key.starts_with("Grp") || key.starts_with("Max") || key.starts_with("MinTRES"))) {
      add_limits(key, word.substr(key.size() + 1), subject.substr(0, kLongestName), limits);
    }
  }
  return limits;
}

Association association_of(const SlurmRecord& record) {
  return {.account = std::string(record["Account"]),
          .user = without_id(record["UserName"]),
          .partition = std::string(record["Partition"]),
          .parent = without_id(record["ParentAccount"]),
          .limits = limits_of(record)};
}

}  // namespace gpuward::why_job
