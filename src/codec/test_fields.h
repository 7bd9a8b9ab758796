#pragma once

#include "codec/status_fields.h"
#include "model/active_test.h"

// The names under which the results of active tests are sent and stored. See model/gpu_fields.h.

namespace gpuward {

void for_each_field(Of<TestDevice> /*unused*/, auto&& visit) {
  visit("gpu", &TestDevice::gpu);
  visit("mig", &TestDevice::mig);
  visit("index", &TestDevice::index);
  visit("gpu_instance", &TestDevice::gpu_instance);
}

void for_each_field(Of<TestLoad> /*unused*/, auto&& visit) {
  visit("seconds", &TestLoad::seconds);
  visit("power_w", &TestLoad::power_w);
  visit("power_limit_w", &TestLoad::power_limit_w);
  visit("hottest_c", &TestLoad::hottest_c);
  visit("sm_clock_mhz", &TestLoad::sm_clock_mhz);
  visit("samples", &TestLoad::samples);
  visit("throttled_samples", &TestLoad::throttled_samples);
  visit("clock_reasons", &TestLoad::clock_reasons);
  visit("corrected_errors", &TestLoad::corrected_errors);
  visit("uncorrected_errors", &TestLoad::uncorrected_errors);
  visit("erring_links", &TestLoad::erring_links);
}

void for_each_field(Of<TestResult> /*unused*/, auto&& visit) {
  visit("kind", &TestResult::kind);
  visit("device", &TestResult::device);
  visit("peer", &TestResult::peer);
  visit("end", &TestResult::end);
  visit("detail", &TestResult::detail);
  visit("on_host_link", &TestResult::on_host_link);
  visit("evidence", &TestResult::evidence);
  visit("seconds", &TestResult::seconds);
  visit("bytes", &TestResult::bytes);
  visit("speed", &TestResult::speed);
  visit("ceiling", &TestResult::ceiling);
  visit("setting", &TestResult::setting);
  visit("usual_speed", &TestResult::usual_speed);
  visit("load", &TestResult::load);
}

void for_each_field(Of<CommandResult> /*unused*/, auto&& visit) {
  visit("name", &CommandResult::name);
  visit("end", &CommandResult::end);
  visit("detail", &CommandResult::detail);
  visit("seconds", &CommandResult::seconds);
}

void for_each_field(Of<TestRun> /*unused*/, auto&& visit) {
  visit("level", &TestRun::level);
  visit("started_at", &TestRun::started_at);
  visit("seconds", &TestRun::seconds);
  visit("results", &TestRun::results);
  visit("commands", &TestRun::commands);
  visit("verdict", &TestRun::verdict);
}

void for_each_field(Of<StandingFailure> /*unused*/, auto&& visit) {
  visit("kind", &StandingFailure::kind);
  visit("device", &StandingFailure::device);
  visit("peer", &StandingFailure::peer);
  visit("seconds", &StandingFailure::seconds);
  visit("finding", &StandingFailure::finding);
  visit("bad_links_to", &StandingFailure::bad_links_to);
  visit("is_of_a_command", &StandingFailure::is_of_a_command);
}

void for_each_field(Of<TestWindow> /*unused*/, auto&& visit) {
  visit("id", &TestWindow::id);
  visit("boot_id", &TestWindow::boot_id);
  visit("gpus", &TestWindow::gpus);
  visit("after_uptime", &TestWindow::after_uptime);
  visit("until_uptime", &TestWindow::until_uptime);
  visit("ends_by", &TestWindow::ends_by);
}

void for_each_field(Of<GpuReset> /*unused*/, auto&& visit) {
  visit("boot_id", &GpuReset::boot_id);
  visit("gpus", &GpuReset::gpus);
  visit("after_uptime", &GpuReset::after_uptime);
}

void for_each_field(Of<Leftover> /*unused*/, auto&& visit) {
  visit("boot_id", &Leftover::boot_id);
  visit("gpu", &Leftover::gpu);
  visit("pid", &Leftover::pid);
  visit("job", &Leftover::job);
}

void for_each_field(Of<TestRecord> /*unused*/, auto&& visit) {
  visit("failures", &TestRecord::failures);
  visit("windows", &TestRecord::windows);
  visit("resets", &TestRecord::resets);
  visit("leftovers", &TestRecord::leftovers);
}

}  // namespace gpuward
