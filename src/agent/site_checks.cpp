#include "agent/site_checks.h"

#include <re2/re2.h>

#include <algorithm>

#include "formats/log_line.h"

namespace gpuward {

using Kind = SiteCheck::Kind;

SiteChecks::Entry::Entry(SiteChecks& owner, SiteCheck definition)
    : check(std::move(definition)),
      job(owner.loop_, Job::Leftovers::kill),
      timer(owner.loop_, [&owner, this] { owner.run(*this); }) {}

Verdict SiteChecks::Entry::verdict(Decimal uptime) const {
  const bool has_run_out = check.lasts && matched_at && uptime > *matched_at + check.lasts->count();
  if (has_run_out) return Verdict::healthy;
  return result.verdict == Verdict::unknown
             ? result.verdict
             : std::min(result.verdict, std::max(verdict_for(check.severity), Verdict::warn));
}

void SiteChecks::configure(const std::vector<SiteCheck>& checks, const Text& host) {
  std::map<std::string, const SiteCheck*> wanted;
  for (const SiteCheck& check : checks) {
    if (check.hosts.include(host)) wanted.emplace(check.name, &check);
  }
  std::erase_if(entries_, [&](const auto& entry) {
    const auto found = wanted.find(entry.first);
    return found == wanted.end() || found->second->kind != entry.second.check.kind ||
           found->second->target != entry.second.check.target;
  });
  has_patterns_ = false;
  for (const auto& [name, check] : wanted) {
    const auto [place, is_new] = entries_.try_emplace(name, *this, *check);
    Entry& entry = place->second;
    entry.check = *check;
    if (check->kind != Kind::log) {
      entry.timer.start(Seconds(0));
      continue;
    }
    has_patterns_ = true;
    entry.pattern = std::make_shared<RE2>(check->target, RE2::Quiet);
    if (is_new) entry.result = {Verdict::healthy, ""};
  }
}

void SiteChecks::run(Entry& entry) {
  // The run under way may be one from before a reload, whose result must not stand for a whole period.
  if (entry.job.is_busy()) return entry.timer.start(std::min(entry.check.every, Seconds(1)));
  entry.timer.start(entry.check.every);
  entry.job.start(start_site_probe(entry.check, root_), entry.check.timeout,
                  [this, &entry](const Result<Job::End>& end) {
                    if (std::exchange(entry.result, result_of(entry.check, end)).verdict != entry.result.verdict)
                      on_change_();
                  });
}

bool SiteChecks::match(std::string_view log_line) {
  constexpr double kKeptApartSeconds = 60;
  if (!has_patterns_ || log_line.starts_with(' ')) return false;
  bool worth_keeping = false;
  const LogLine line = parse_log_line(log_line);
  for (auto& [name, entry] : entries_) {
    if (!entry.pattern || !RE2::PartialMatch({line.message.data(), line.message.size()}, *entry.pattern)) continue;
    entry.result = {Verdict::drain, quote_line("", 0, line.message).text};
    entry.matched_at = std::max(entry.matched_at, line.uptime);
    if (!entry.kept_at || (entry.check.lasts && line.uptime > *entry.kept_at + kKeptApartSeconds)) {
      entry.kept_at = line.uptime.value_or(0);
      worth_keeping = true;
    }
    on_change_();
  }
  return worth_keeping;
}

void SiteChecks::add_to(Observation& observation) const {
  for (const auto& [name, entry] : entries_) {
    const Verdict verdict = entry.verdict(observation.node.uptime);
    if (verdict == Verdict::unknown) {
      observation.node.unchecked.push_back({"site check " + name, entry.result.text});
      observation.undecided_subjects.push_back(name);
    } else if (verdict != Verdict::healthy) {
      const bool is_log = entry.check.kind == Kind::log;
      const Severity severity =
          std::min(verdict == Verdict::drain ? Severity::critical : Severity::warning, entry.check.severity);
      Finding& finding = observation.site_findings.emplace_back(
          about_node({is_log ? FindingId("site-log-pattern") : FindingId("site-check"), severity,
                      severity == Severity::critical ? Action::fix_config : Action::watch},
                     fmt::format("Site check '{}' {}: {}", name, is_log ? "matched" : "failed", entry.result.text),
                     {{is_log ? "/dev/kmsg" : name, entry.result.text}}));
      finding.subject = name;
    }
  }
}

std::vector<SiteCheckState> SiteChecks::states(Decimal uptime) const {
  std::vector<SiteCheckState> states;
  states.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) states.push_back({name, entry.verdict(uptime)});
  return states;
}

}  // namespace gpuward
