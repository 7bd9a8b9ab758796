#pragma once

#include "codec/lab_fields.h"
#include "model/lab_messages.h"

namespace gpuward::lab {

void for_each_field(Of<Order> /*unused*/, auto&& visit) {
  visit("image", &Order::image);
  visit("gpus", &Order::gpus);
  visit("shm_size", &Order::shm_size);
  visit("volumes", &Order::volumes);
  visit("ports", &Order::ports);
  visit("network", &Order::network);
  visit("entrypoint", &Order::entrypoint);
  visit("restart", &Order::restart);
  visit("resolution", &Order::resolution);
  visit("escapes", &Order::escapes);
  visit("desktop", &Order::desktop);
  visit("pull", &Order::pull);
  visit("no_start", &Order::no_start);
  visit("no_tty", &Order::no_tty);
}

void for_each_field(Of<Process> /*unused*/, auto&& visit) {
  visit("command", &Process::command);
  visit("environment", &Process::environment);
  visit("user", &Process::user);
  visit("workdir", &Process::workdir);
}

void for_each_field(Of<TerminalSize> /*unused*/, auto&& visit) {
  visit("rows", &TerminalSize::rows);
  visit("columns", &TerminalSize::columns);
}

void for_each_field(Of<SessionOptions> /*unused*/, auto&& visit) {
  visit("tty", &SessionOptions::tty);
  visit("stdin_open", &SessionOptions::stdin_open);
  visit("size", &SessionOptions::size);
  visit("detach_keys", &SessionOptions::detach_keys);
}

void for_each_field(Of<LogOptions> /*unused*/, auto&& visit) {
  visit("follow", &LogOptions::follow);
  visit("timestamps", &LogOptions::timestamps);
  visit("tail", &LogOptions::tail);
  visit("since", &LogOptions::since);
}

void for_each_field(Of<CopyOptions> /*unused*/, auto&& visit) {
  visit("path", &CopyOptions::path);
  visit("source_name", &CopyOptions::source_name);
  visit("source_is_folder", &CopyOptions::source_is_folder);
  visit("follow_link", &CopyOptions::follow_link);
}

void for_each_field(Of<Request> /*unused*/, auto&& visit) {
  visit("verb", &Request::verb);
  visit("dry_run", &Request::dry_run);
  visit("force", &Request::force);
  visit("group", &Request::group);
  visit("names", &Request::names);
  visit("pi", &Request::pi);
  visit("network", &Request::network);
  visit("create_accounts", &Request::create_accounts);
  visit("count", &Request::count);
  visit("profile", &Request::profile);
  visit("folders", &Request::folders);
  visit("ports", &Request::ports);
  visit("images", &Request::images);
  visit("new_name", &Request::new_name);
  visit("stop_seconds", &Request::stop_seconds);
  visit("order", &Request::order);
  visit("process", &Request::process);
  visit("session", &Request::session);
  visit("logs", &Request::logs);
  visit("copy", &Request::copy);
}

void for_each_field(Of<Denial> /*unused*/, auto&& visit) {
  visit("rule", &Denial::rule);
  visit("message", &Denial::message);
}

void for_each_field(Of<PublishedPort> /*unused*/, auto&& visit) {
  visit("host_ip", &PublishedPort::host_ip);
  visit("host_port", &PublishedPort::host_port);
  visit("port", &PublishedPort::port);
  visit("protocol", &PublishedPort::protocol);
}

void for_each_field(Of<ContainerRow> /*unused*/, auto&& visit) {
  visit("id", &ContainerRow::id);
  visit("group", &ContainerRow::group);
  visit("name", &ContainerRow::name);
  visit("image", &ContainerRow::image);
  visit("state", &ContainerRow::state);
  visit("status", &ContainerRow::status);
  visit("gpus", &ContainerRow::gpus);
  visit("ports", &ContainerRow::ports);
  visit("made_by", &ContainerRow::made_by);
  visit("made_at", &ContainerRow::made_at);
}

void for_each_field(Of<GpuRow> /*unused*/, auto&& visit) {
  visit("uuid", &GpuRow::uuid);
  visit("number", &GpuRow::number);
  visit("model", &GpuRow::model);
  visit("owner", &GpuRow::owner);
  visit("containers", &GpuRow::containers);
  visit("other_containers", &GpuRow::other_containers);
  visit("utilization_percent", &GpuRow::utilization_percent);
  visit("memory_used_mib", &GpuRow::memory_used_mib);
  visit("memory_total_mib", &GpuRow::memory_total_mib);
  visit("processes", &GpuRow::processes);
  visit("health", &GpuRow::health);
  visit("finding", &GpuRow::finding);
}

void for_each_field(Of<Desktop> /*unused*/, auto&& visit) {
  visit("container", &Desktop::container);
  visit("password", &Desktop::password);
  visit("resolution", &Desktop::resolution);
  visit("ports", &Desktop::ports);
}

void for_each_field(Of<Opening> /*unused*/, auto&& visit) {
  visit("tty", &Opening::tty);
  visit("takes_input", &Opening::takes_input);
  visit("is_folder", &Opening::is_folder);
}

void for_each_field(Of<Answer> /*unused*/, auto&& visit) {
  visit("denial", &Answer::denial);
  visit("done", &Answer::done);
  visit("warnings", &Answer::warnings);
  visit("containers", &Answer::containers);
  visit("gpus", &Answer::gpus);
  visit("groups", &Answer::groups);
  visit("desktop", &Answer::desktop);
  visit("exit_status", &Answer::exit_status);
}

}  // namespace gpuward::lab
