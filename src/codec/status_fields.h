#pragma once

#include "model/gpu_fields.h"
#include "model/memory.h"
#include "model/status.h"

// The names under which an agent's status and memory are sent and stored. See model/gpu_fields.h.

namespace gpuward {

void for_each_field(Of<Finding::Adjustment> /*unused*/, auto&& visit) {
  visit("original", &Finding::Adjustment::original);
  visit("reason", &Finding::Adjustment::reason);
  visit("until", &Finding::Adjustment::until);
}

void for_each_field(Of<Finding> /*unused*/, auto&& visit) {
  visit("id", &Finding::id);
  visit("severity", &Finding::severity);
  visit("action", &Finding::action);
  visit("code", &Finding::code);
  visit("pci", &Finding::pci);
  visit("uuid", &Finding::uuid);
  visit("subject", &Finding::subject);
  visit("gpu", &Finding::gpu);
  visit("also_affects", &Finding::also_affects);
  visit("summary", &Finding::summary);
  visit("fix", &Finding::fix);
  visit("clears_when", &Finding::clears_when);
  visit("consequences", &Finding::consequences);
  visit("test_level", &Finding::test_level);
  visit("evidence", &Finding::evidence);
  visit("log_lines", &Finding::log_lines);
  visit("logged_at", &Finding::logged_at);
  visit("adjustment", &Finding::adjustment);
}

void for_each_field(Of<NodeReport> /*unused*/, auto&& visit) {
  visit("host", &NodeReport::host);
  visit("origin", &NodeReport::origin);
  visit("verdict", &NodeReport::verdict);
  visit("driver_version", &NodeReport::driver_version);
  visit("gpus", &NodeReport::gpus);
  visit("gpu_verdicts", &NodeReport::gpu_verdicts);
  visit("findings", &NodeReport::findings);
  visit("silenced", &NodeReport::silenced);
  visit("codes_seen", &NodeReport::codes_seen);
  visit("unchecked", &NodeReport::unchecked);
}

void for_each_field(Of<CodeCount> /*unused*/, auto&& visit) {
  visit("code", &CodeCount::code);
  visit("pci", &CodeCount::pci);
  visit("count", &CodeCount::count);
  visit("last_uptime", &CodeCount::last_uptime);
  visit("name", &CodeCount::name);
}

void for_each_field(Of<SiteCheckState> /*unused*/, auto&& visit) {
  visit("name", &SiteCheckState::name);
  visit("result", &SiteCheckState::result);
}

void for_each_field(Of<LifeCycleStatus> /*unused*/, auto&& visit) {
  visit("mode", &LifeCycleStatus::mode);
  visit("phase", &LifeCycleStatus::phase);
  visit("obstacle", &LifeCycleStatus::obstacle);
  visit("scheduler_answers", &LifeCycleStatus::scheduler_answers);
}

void for_each_field(Of<AgentStatus> /*unused*/, auto&& visit) {
  visit("version", &AgentStatus::version);
  visit("root", &AgentStatus::root);
  visit("report", &AgentStatus::report);
  visit("sample_ages", &AgentStatus::sample_ages);
  visit("freshness_s", &AgentStatus::freshness_s);
  visit("newest_sample_age", &AgentStatus::newest_sample_age);
  visit("library_version", &AgentStatus::library_version);
  visit("uptime", &AgentStatus::uptime);
  visit("now", &AgentStatus::now);
  visit("started_at", &AgentStatus::started_at);
  visit("expected_gpus", &AgentStatus::expected_gpus);
  visit("codes", &AgentStatus::codes);
  visit("site_checks", &AgentStatus::site_checks);
  visit("unsupported_fields", &AgentStatus::unsupported_fields);
  visit("life_cycle", &AgentStatus::life_cycle);
  visit("paused", &AgentStatus::paused);
  visit("driver_answers", &AgentStatus::driver_answers);
  visit("storage_works", &AgentStatus::storage_works);
  visit("config_is_current", &AgentStatus::config_is_current);
  visit("samples", &AgentStatus::samples);
  visit("driver_restarts", &AgentStatus::driver_restarts);
  visit("notifications_waiting", &AgentStatus::notifications_waiting);
}

void for_each_field(Of<Incident> /*unused*/, auto&& visit) {
  visit("id", &Incident::id);
  visit("finding", &Incident::finding);
  visit("opened_at", &Incident::opened_at);
  visit("cleared_at", &Incident::cleared_at);
  visit("cleared_by", &Incident::cleared_by);
}

void for_each_field(Of<GpuDay> /*unused*/, auto&& visit) {
  visit("day", &GpuDay::day);
  visit("started_at", &GpuDay::started_at);
  visit("corrected_errors", &GpuDay::corrected_errors);
  visit("uncorrected_errors", &GpuDay::uncorrected_errors);
  visit("nvlink_errors", &GpuDay::nvlink_errors);
  visit("pcie_replays", &GpuDay::pcie_replays);
  visit("watched_s", &GpuDay::watched_s);
  visit("busy_s", &GpuDay::busy_s);
  visit("throttled_s", &GpuDay::throttled_s);
  visit("hottest_c", &GpuDay::hottest_c);
  visit("rows_remapped", &GpuDay::rows_remapped);
}

void for_each_field(Of<PastFault> /*unused*/, auto&& visit) {
  visit("finding", &PastFault::finding);
  visit("watched_s", &PastFault::watched_s);
}

void for_each_field(Of<KnownGpu> /*unused*/, auto&& visit) {
  visit("uuid", &KnownGpu::uuid);
  visit("pci", &KnownGpu::pci);
  visit("name", &KnownGpu::name);
  visit("serial", &KnownGpu::serial);
  visit("first_seen", &KnownGpu::first_seen);
  visit("last_seen", &KnownGpu::last_seen);
  visit("expected", &KnownGpu::expected);
  visit("nvlinks_up", &KnownGpu::nvlinks_up);
  visit("pcie_width", &KnownGpu::pcie_width);
  visit("condemned_by", &KnownGpu::condemned_by);
  visit("faults", &KnownGpu::faults);
  visit("days", &KnownGpu::days);
}

void for_each_field(Of<KnownPort> /*unused*/, auto&& visit) {
  visit("name", &KnownPort::name);
  visit("rate_gbps", &KnownPort::rate_gbps);
}

void for_each_field(Of<NodeMemory> /*unused*/, auto&& visit) {
  visit("watched_s", &NodeMemory::watched_s);
  visit("boot_id", &NodeMemory::boot_id);
  visit("accepted_at", &NodeMemory::accepted_at);
  visit("last_step", &NodeMemory::last_step);
  visit("gpus", &NodeMemory::gpus);
  visit("ports", &NodeMemory::ports);
  visit("incidents", &NodeMemory::incidents);
}

}  // namespace gpuward
