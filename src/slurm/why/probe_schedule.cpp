#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "slurm/why/probes.h"

namespace gpuward::why_job {
namespace {

// What the table says of another reason than the job's own.
Hindrance as_if(const Job& job, std::string_view reason) {
  return stated_obstacle({.id = job.id, .family = job.family, .reason = std::string(reason)});
}

bool is_hold(WaitCause cause) {
  return cause == WaitCause::held_by_user || cause == WaitCause::held_by_admin ||
         cause == WaitCause::held_after_failure;
}

void probe_hold(const Inquiry& inquiry, Findings& findings) {
  const Job& job = inquiry.job;
  if (is_hold(inquiry.stated)) {
    Hindrance hold = stated_obstacle(job);
    if (job.priority == 0) hold.waiting = Waiting::futile;
    if (job.restarts > 0)
      hold.details.push_back(fmt::format("It has been requeued {}.", counted(*job.restarts, "time")));
    if (!job.admin_comment.empty()) hold.details.push_back("The administrators' comment: " + job.admin_comment);
    findings.obstacles.push_back(std::move(hold));
  } else if (job.priority == 0) {
    Hindrance hold = as_if(job, "JobHeldAdmin");
    hold.summary = "Its priority is 0, so it is held";
    hold.fix = "Once nothing else is in its way, run: scontrol release " + inquiry.id();
    findings.obstacles.push_back(std::move(hold));
  }
}

void probe_begin(const Inquiry& inquiry, Findings& findings) {
  const Job& job = inquiry.job;
  const bool is_stated = inquiry.stated == WaitCause::begin_time;
  const Number begin = job.eligible || !is_stated ? job.eligible : job.start;
  if (begin && (is_stated || (inquiry.now && begin > inquiry.now && job.reservation.empty()))) {
    Hindrance early = as_if(job, "BeginTime");
    early.summary = "It may not start before " + inquiry.when(*begin);
    if (job.restarts > 0)
      early.details.emplace_back("It was requeued, and Slurm lets a requeued job rest for a while.");
    findings.obstacles.push_back(std::move(early));
  }
}

void probe_deadline(const Inquiry& inquiry, Findings& findings) {
  const Job& job = inquiry.job;
  const auto is_too_late = [&](Number start) {
    return job.deadline && start && *start + times(job.least_minutes().value_or(0), 60) > *job.deadline;
  };
  Hindrance late = as_if(job, "DeadLine");
  if (is_too_late(std::max(inquiry.now, job.eligible))) {
    late.summary += ", " + time_text(job.deadline);
  } else if (is_too_late(job.start)) {
    // The estimate takes every running job to use all its time.
    late.waiting = Waiting::may_help;
    late.certain = false;
    late.summary = fmt::format("Slurm expects to start it at {}, too late to end by its deadline, {}",
                               time_text(job.start), time_text(job.deadline));
    late.details.emplace_back("Unless other jobs end early, Slurm will cancel it.");
  } else {
    return;
  }
  findings.obstacles.push_back(std::move(late));
}

void probe_reservation(const Inquiry& inquiry, Findings& findings) {
  const Job& job = inquiry.job;
  // With a choice of reservations, any one may do.
  if (job.reservation.empty() || contains(job.reservation, ",")) return;
  const Reservation* reservation = find_in(inquiry.cluster.reservations, job.reservation);
  const bool is_stated = inquiry.stated == WaitCause::reservation;
  Hindrance found = as_if(job, "Reservation");
  if (reservation == nullptr || !reservation->start || !reservation->end) {
    inquiry.lacks("reservations", "reservation " + job.reservation, "scontrol show reservation");
    found.summary += ' ' + job.reservation;
    if (is_stated) findings.obstacles.push_back(std::move(found));
    return;
  }

  const bool is_flexible = list_holds(reservation->flags, "FLEX");
  if (!is_flexible && inquiry.now && reservation->end <= inquiry.now) {
    found = as_if(job, "ReservationInvalid");
    found.summary = fmt::format("Its reservation {} ended at {}", job.reservation, time_text(reservation->end));
  } else if (reservation->state != "ACTIVE" && reservation->start > inquiry.now && (is_stated || !is_flexible)) {
    found.summary = fmt::format("Its reservation {} begins at {}", job.reservation, inquiry.when(*reservation->start));
    found.fix = fmt::format("Wait, or to run it outside the reservation, run: scontrol update jobid={} reservation=",
                            inquiry.id());
  } else if (is_stated) {
    found.waiting = Waiting::may_help;
    found.summary = fmt::format("Its reservation {} has begun, but has no room for it now", job.reservation);
    found.fix = "Wait for the reservation's other jobs, or ask for less.";
  } else {
    return;
  }
  found.details.push_back(fmt::format("The reservation holds {} until {}.",
                                      reservation->nodes.empty() ? "no nodes" : reservation->nodes,
                                      time_text(reservation->end)));
  findings.obstacles.push_back(std::move(found));
}

void probe_array(const Inquiry& inquiry, Findings& findings) {
  const Job& job = inquiry.job;
  if (!job.throttle) return;
  const std::int64_t running = std::ranges::count_if(
      inquiry.cluster.jobs, [&](const Job& other) { return other.family == job.family && other.is_active(); });
  if (running < *job.throttle && inquiry.stated != WaitCause::array_task_limit) return;
  Hindrance found = as_if(job, "JobArrayTaskLimit");
  found.summary = fmt::format("Its array may run only {} at a time", counted(*job.throttle, "task"));
  found.limit = {"ArrayTaskThrottle",
                 "array " + job.family,
                 "tasks",
                 *job.throttle,
                 running > 0 ? Number(running) : std::nullopt,
                 1};
  findings.obstacles.push_back(std::move(found));
}

}  // namespace

void probe_schedule(const Inquiry& inquiry, Findings& findings) {
  probe_hold(inquiry, findings);
  probe_begin(inquiry, findings);
  probe_deadline(inquiry, findings);
  probe_reservation(inquiry, findings);
  probe_array(inquiry, findings);
}

}  // namespace gpuward::why_job
