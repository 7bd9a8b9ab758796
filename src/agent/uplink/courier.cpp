#include "agent/uplink/courier.h"

#include <algorithm>
#include <csignal>

#include "agent/uplink/collector.h"
#include "agent/uplink/hub_rota.h"
#include "agent/uplink/order_book.h"
#include "agent/uplink/steady_profile.h"
#include "base/text.h"
#include "fleet/node_profile.h"

namespace gpuward::uplink {
namespace {

using Kind = Reply::Kind;

constexpr double kBatchGapSeconds = 0.3;  // a hub takes five reports a second, and news needs some of those
constexpr double kIdleSeconds = 60;
constexpr const char* kGpusNote = "gpus";

class Courier {
 public:
  Courier(const Errand& errand, const LineSink& tell)
      : errand_(errand),
        tell_(tell),
        outbox_(errand.state_dir, errand.config.buffer_mib << 20),
        collector_(errand.state_dir, outbox_),
        orders_(outbox_, errand.node, errand.order_in_hand, unix_time_now()),
        profile_(errand.config.interval),
        rota_(errand.config.hubs.size(), errand.config.interval, std::random_device()()),
        problems_(errand.config.hubs.size()) {
    for (const std::string& url : errand.config.hubs) links_.emplace_back(errand.config, url, errand.state_dir);
    known_gpus_ =
        fleet::decode<fleet::NodeProfile>(outbox_.note(kGpusNote).value_or("{}")).value_or(fleet::NodeProfile{}).gpus;
  }

  [[noreturn]] void run(Mailbox& mailbox) {
    for (;;) {
      const double next = wants_to_collect_ ? 0 : next_report_at();
      if (const Text letter = mailbox.wait(Seconds(std::clamp(next - steady_seconds(), 0.0, kIdleSeconds)))) {
        if (auto facts = fleet::decode<fleet::Report>(*letter); facts && facts->profile) take(std::move(*facts));
      }
      if (has_news_ && steady_seconds() >= next_report_at()) {
        report();
      } else {
        if (wants_to_collect_) collect();
        if (steady_seconds() >= next_report_at()) report();
      }
      tell_of_the_outbox();
    }
  }

 private:
  void tell(std::string_view word, std::string_view rest) const { tell_(fmt::format("{} {}", word, printable(rest))); }

  void take(fleet::Report facts) {
    const bool is_on_a_beat = std::exchange(beat_, facts.serial) != facts.serial;
    facts_at_ = steady_seconds();
    is_due_ = is_due_ || is_on_a_beat;
    wants_to_collect_ = true;
    if (is_on_a_beat) outbox_.retry();
    if (is_on_a_beat) lab_ = collector_.lab();
    store(facts.records);

    fleet::NodeProfile& fresh = facts.profile.value();
    fleet::keep_identities(fresh.gpus, known_gpus_);
    if (!fresh.gpus.empty()) known_gpus_ = fresh.gpus;
    fresh.lab = lab_;
    fresh.dropped_records = outbox_.dropped();
    has_news_ = profile_.offer(std::move(fresh), is_on_a_beat) || has_news_;
    pulse_ = {profile_.digest(), std::move(facts.pulse.gpus)};
  }

  void store(std::vector<fleet::Record>& records) {
    for (const fleet::Record& record : records) {
      if (!record.order) continue;
      orders_.conclude(*record.order);
      tell(word::kTookResult, std::to_string(record.order->id));
    }
    std::erase_if(records, [](const fleet::Record& record) { return !record.incident; });
    if (!outbox_.has_room()) return;
    outbox_.add(records);
    for (const fleet::Record& record : records) tell(word::kTookIncident, std::to_string(record.incident.value().id));
  }

  void collect() {
    // While a hub takes them, a long past is fed in at its pace, so that none is dropped for want of room.
    wants_to_collect_ = collector_.collect(rota_.has_lost_all() || outbox_.waiting() == 0);
    fleet::NodeProfile identities{.gpus = known_gpus_};
    for (fleet::GpuProfile& gpu : identities.gpus) {
      gpu.verdict = Verdict::unknown;
      gpu.nvlinks_up.reset();
    }
    if (std::string note = fleet::encode(identities); note != outbox_.note(kGpusNote))
      outbox_.add({}, {{kGpusNote, std::move(note)}});
  }

  [[nodiscard]] double next_report_at() {
    const double never = steady_seconds() + 2 * kIdleSeconds;
    const double stale_after = 2 * errand_.config.interval.count() + 10;
    if (beat_ < 0 || steady_seconds() - facts_at_ > stale_after) return never;
    if (has_news_ || is_due_) return rota_.free_at(has_news_);
    const bool has_records = outbox_.waiting() > 0 || !collector_.open_jobs().empty();
    return has_records ? std::max(rota_.free_at(false), next_batch_at_) : never;
  }

  std::vector<fleet::Record> some_open_jobs() {
    std::vector<fleet::Record> records;
    std::size_t weight = 0;
    for (const fleet::Record& job : collector_.open_jobs()) {
      weight += weight_of_record(fleet::encode(job));
      if (!records.empty() && (weight > kWeightOfABatch || records.size() == most_records_)) break;
      records.push_back(job);
    }
    return records;
  }

  void report() {
    // News goes with little else, so that it is quick, and not refused for the sake of a backlog.
    constexpr std::size_t kMostBesideNews = 8;
    const bool may_have_records = !must_go_bare_ && steady_seconds() >= rota_.free_at(false);
    Outbox::Batch batch;
    if (may_have_records)
      batch = outbox_.next(std::min(most_records_, has_news_ ? kMostBesideNews : fleet::kMostRecords), !has_news_);
    const bool has_open_jobs = may_have_records && !has_news_ && batch.rows == 0;
    fleet::Report report{errand_.node, 0, pulse_, std::nullopt, has_open_jobs ? some_open_jobs() : batch.records};
    if (profile_.digest() != digest_at_hub_) report.profile = profile_.profile();

    const std::size_t hub = rota_.current();
    Reply reply = links_[hub].send(report);
    if (reply.kind == Kind::refused && report.records.empty()) reply.kind = Kind::failed;
    rota_.note(reply, !report.records.empty(), steady_seconds());
    // An outbox that cannot be read is not tried again and again.
    const bool is_stuck = has_open_jobs && report.records.empty() && outbox_.waiting() > 0;
    if (!report.records.empty() || is_stuck)
      next_batch_at_ = steady_seconds() + (is_stuck ? kIdleSeconds : kBatchGapSeconds);
    const bool is_dropped = reply.kind == Kind::refused && isolate(report, reply);
    if (reply.kind == Kind::taken || is_dropped) {
      outbox_.remove(batch, is_dropped);
      auto& open = collector_.open_jobs();
      if (has_open_jobs) open.erase(open.begin(), open.begin() + std::ssize(report.records));
      wants_to_collect_ = wants_to_collect_ || batch.rows > 0;
    }
    if (reply.kind == Kind::taken) note_taken(report, reply.receipt, hub);
    if (reply.kind == Kind::failed) note_failure(reply, hub);
  }

  // Halves the batch until one record is left. That is to blame only if the same report passes without it.
  bool isolate(const fleet::Report& report, const Reply& reply) {
    const bool is_to_blame = std::exchange(bare_one_passed_, false) && report.records.size() == 1 && !report.profile;
    most_records_ = std::max<std::size_t>(report.records.size() / 2, 1);
    must_go_bare_ = !is_to_blame && (report.records.size() <= 2 || has_news_);
    if (is_to_blame) tell(word::kSay, "dropping a record that the hub refuses: " + reply.why);
    return is_to_blame;
  }

  void note_taken(const fleet::Report& report, const fleet::HeardReceipt& receipt, std::size_t hub) {
    has_news_ = false;
    is_due_ = receipt.wants_profile && !report.profile;
    digest_at_hub_ = receipt.wants_profile ? "" : profile_.digest();
    bare_one_passed_ = std::exchange(must_go_bare_, false);
    if (!report.records.empty()) most_records_ = std::min(2 * most_records_, fleet::kMostRecords);
    tell(word::kHub, links_[hub].name());
    if (const auto order = orders_.consider(receipt.orders, profile_.profile().allows, unix_time_now()))
      tell_(fmt::format("{} {}", word::kOrder, fleet::encode(*order)));
  }

  void note_failure(const Reply& reply, std::size_t hub) {
    // News is hurried through one round of the hubs.
    is_due_ = true;
    bare_one_passed_ = false;
    problems_[hub] = fmt::format("{}: {}", links_[hub].name(), reply.why);
    if (!rota_.has_lost_all()) return;
    has_news_ = false;
    wants_to_collect_ = true;
    tell(word::kLost, join(problems_, "; "));
  }

  void tell_of_the_outbox() {
    if (const Text loss = outbox_.take_loss()) {
      tell(word::kSay, *loss);
      tell(word::kReplay, "");
      collector_.start_over();
    }
    if (const Text& problem = outbox_.problem(); std::exchange(outbox_problem_, problem) != problem) {
      tell(word::kSay, problem ? "cannot buffer records for the hub, and go on without: " + *problem
                               : "records for the hub are being buffered again");
    }
    tell(word::kCounts, fmt::format("{} {}", outbox_.waiting(), outbox_.dropped()));
  }

  const Errand& errand_;
  const LineSink& tell_;
  Outbox outbox_;
  Collector collector_;
  OrderBook orders_;
  SteadyProfile profile_;
  HubRota rota_;
  std::vector<HubLink> links_;
  std::vector<std::string> problems_;  // beside the links
  Text outbox_problem_;

  std::vector<fleet::GpuProfile> known_gpus_;
  std::vector<fleet::LabGroup> lab_;
  fleet::Pulse pulse_;
  std::string digest_at_hub_;
  std::int64_t beat_ = -1;
  double facts_at_ = 0;
  double next_batch_at_ = 0;
  std::size_t most_records_ = fleet::kMostRecords;
  bool is_due_ = false;
  bool has_news_ = false;
  bool wants_to_collect_ = false;
  bool must_go_bare_ = false;
  bool bare_one_passed_ = false;
};

}  // namespace

void run_courier(const Errand& errand, Mailbox& mailbox, const LineSink& tell) {
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  Courier(errand, tell).run(mailbox);
}

}  // namespace gpuward::uplink
