#include "slurm/conf/batch_script.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace gpuward::slurm_conf {
namespace {

using Fault = BatchScript::Fault;

constexpr std::size_t kMostWords = 4096;

// "name/x" has the short form -x.
constexpr std::string_view kWithValue =
    "account/A acctg-freq array/a batch bb bbf begin/b chdir/D cluster cluster-constraint clusters/M comment "
    "constraint/C container container-id context core-spec/S cores-per-socket cpu-freq cpus-per-gpu cpus-per-task/c "
    "deadline delay-boot dependency/d distribution/m error/e exclude/x export export-file extra extra-node-info/B gid "
    "gpu-bind gpu-freq gpus/G gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input/i job-name/J "
    "kill-on-invalid-dep licenses/L mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus network "
    "nodefile/F nodelist/w nodes/N ntasks/n ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket "
    "ntasks-per-tres open-mode output/o partition/p power prefer priority profile qos/q reservation resources runtime "
    "segment signal sockets-per-node switches tasks-per-node thread-spec threads-per-core time/t time-min tmp "
    "tres-bind tres-per-task uid wait-all-nodes wckey wrap";
// These take no value, or one only after "=".
constexpr std::string_view kWithoutValue =
    "consolidate-segments contiguous exclusive get-user-env help/h hold/H ignore-pbs nice no-kill/k no-requeue "
    "oom-kill-step overcommit/O oversubscribe/s parsable propagate quiet/Q reboot requeue resv-ports spread-job "
    "spread-segments stepmgr test-only usage use-min-nodes verbose/v version/V wait/W";

struct KnownOption {
  std::string_view name;
  std::string_view letter;
  bool takes_value = false;
};

// getopt takes any beginning that only one option has.
std::vector<KnownOption> options_matching(std::string_view name, bool is_long) {
  std::vector<KnownOption> matches;
  for (const bool takes_value : {true, false}) {
    for (const std::string_view entry : split_words(takes_value ? kWithValue : kWithoutValue)) {
      const KnownOption option{entry.substr(0, entry.find('/')), after(entry, "/").value_or(""), takes_value};
      if (name == (is_long ? option.name : option.letter)) return {option};
      if (is_long && option.name.starts_with(name)) matches.push_back(option);
    }
  }
  return matches;
}

struct Word {
  std::string text;
  ConfLine at;
};

// Quotes and backslashes work as in a shell, and nothing is expanded. False for a quote that stays open.
bool split_directive(std::string_view text, const ConfLine& at, std::vector<Word>& words) {
  char quote = 0;
  bool in_word = false;
  for (std::size_t i = 0; i < text.size() && words.size() < kMostWords; ++i) {
    if (quote == 0 && text[i] == '#') break;
    if (quote == 0 && is_space(text[i])) {
      in_word = false;
    } else if (quote == 0 ? text[i] == '"' || text[i] == '\'' : text[i] == quote) {
      quote = quote == 0 ? text[i] : '\0';
    } else {
      if (text[i] == '\\') ++i;
      if (i == text.size()) break;
      if (!std::exchange(in_word, true)) words.push_back({"", at});
      words.back().text += text[i];
    }
  }
  return quote == 0;
}

Fault refusal(const Word& word, std::string_view name, std::size_t matches) {
  const auto& [text, at] = word;
  if (matches == 1)
    return {Fault::Kind::refused, at, fmt::format("sbatch refuses {} without a value", text), "Give it one."};
  if (matches == 0 && text.starts_with("--")) {
    return {Fault::Kind::unknown_option, at, fmt::format("sbatch refuses --{}, unless a plugin adds it", name),
            "Check its spelling against sbatch --help."};
  }
  return {
      Fault::Kind::refused, at, fmt::format("sbatch refuses {}, which names no single option", text),
      name == "gpu" ? "Write:\n#SBATCH " + replace_all(text, "--gpu", "--gpus") : "Spell it out as in sbatch --help."};
}

void read_options(const std::vector<Word>& words, BatchScript& script) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto& [word, at] = words[i];
    if (same_word(word, "hetjob") || same_word(word, "packjob")) {
      script.components.emplace_back();
      continue;
    }
    if (word.size() < 2 || word.front() != '-') {
      script.faults.push_back({Fault::Kind::refused, at, fmt::format("sbatch refuses '{}', which is no option", word),
                               "Write --option=value with plain hyphens and no space, and start a comment with #."});
      continue;
    }
    const bool is_long = word.starts_with("--");
    const std::string name = is_long ? word.substr(2, word.find('=') - 2) : word.substr(1, 1);
    const bool has_value = is_long ? contains(word, "=") : word.size() > 2;
    const bool value_follows = !has_value && i + 1 < words.size();
    const auto matches = options_matching(name, is_long);
    if (matches.size() == 1 && (has_value || value_follows || !matches[0].takes_value)) {
      const std::string attached = has_value ? word.substr(is_long ? name.size() + 3 : 2) : "";
      script.components.back().push_back(
          {at, std::string(matches[0].name), matches[0].takes_value && !has_value ? words[++i].text : attached});
      continue;
    }
    script.faults.push_back(refusal(words[i], name, matches.size()));
    if (value_follows && !words[i + 1].text.starts_with('-')) ++i;
  }
}

}  // namespace

BatchScript parse_batch_script(const std::string& path, std::string_view text) {
  BatchScript script;
  std::vector<Word> words;
  std::size_t first_command = 0;
  for (std::size_t number = 1; !text.empty() && script.faults.size() < kMostWords; ++number) {
    const std::string_view line = take_line(text);
    const std::string_view bare = trim(line);
    if (first_command == 0 && !bare.empty() && !bare.starts_with('#')) first_command = number;
    // Further down, a script may write another script.
    if (first_command != 0 && contains(line, "<<")) break;
    if (!same_word(bare.substr(0, 7), "#SBATCH")) continue;
    const ConfLine at{path, number, std::string(bare.substr(0, 500))};
    if (first_command != 0) {
      script.faults.push_back({Fault::Kind::ignored, at,
                               fmt::format("sbatch ignores #SBATCH after the first command, on line {}", first_command),
                               "Move it above that line."});
    } else if (!line.starts_with("#SBATCH")) {
      script.faults.push_back({Fault::Kind::ignored, at,
                               "sbatch ignores #SBATCH unless it starts the line, in capitals",
                               "Write:\n#SBATCH" + at.text.substr(7)});
    } else if (!split_directive(line.substr(7), at, words)) {
      script.faults.push_back({Fault::Kind::refused, at, "sbatch refuses a quote that is not closed", "Close it."});
    }
  }
  read_options(words, script);
  return script;
}

const Directive* find_directive(const std::vector<Directive>& directives, std::string_view option) {
  const auto found = std::find_if(directives.rbegin(), directives.rend(), [&](auto& d) { return d.option == option; });
  return found == directives.rend() ? nullptr : &*found;
}

Number parse_time_limit(std::string_view text) {
  if (text == "-1" || same_word(text, "UNLIMITED") || same_word(text, "INFINITE")) return kNoTimeLimit;
  constexpr std::array<std::int64_t, 4> kUnits{86'400, 3600, 60, 1};
  const bool has_days = contains(text, "-");
  const auto colons = std::ranges::count(text, ':');
  std::size_t unit = has_days ? 0 : colons == 2 ? 1 : 2;
  std::int64_t seconds = 0;
  do {
    const Number part = take_unsigned(text);
    if (!part || *part > 1'000'000'000 || unit == kUnits.size()) return std::nullopt;
    seconds += *part * kUnits.at(unit++);
  } while (take(text, unit == 1 ? "-" : ":") && !(unit == 1 && text.empty()));
  return text.empty() ? Number(std::min(seconds, kNoTimeLimit)) : std::nullopt;
}

}  // namespace gpuward::slurm_conf
