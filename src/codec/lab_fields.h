#pragma once

#include "model/gpu_fields.h"
#include "model/lab.h"

// The names under which a lab is stored. See model/gpu_fields.h.

namespace gpuward::lab {

void for_each_field(Of<Member> /*unused*/, auto&& visit) {
  visit("name", &Member::name);
  visit("uid", &Member::uid);
}

void for_each_field(Of<FolderRule> /*unused*/, auto&& visit) {
  visit("path", &FolderRule::path);
  visit("read_only", &FolderRule::read_only);
}

void for_each_field(Of<PortRange> /*unused*/, auto&& visit) {
  visit("first", &PortRange::first);
  visit("last", &PortRange::last);
}

void for_each_field(Of<Allowance> /*unused*/, auto&& visit) {
  visit("folders", &Allowance::folders);
  visit("ports", &Allowance::ports);
  visit("images", &Allowance::images);
}

void for_each_field(Of<Share> /*unused*/, auto&& visit) {
  visit("uuid", &Share::uuid);
  visit("gpu", &Share::gpu);
}

void for_each_field(Of<Group> /*unused*/, auto&& visit) {
  visit("name", &Group::name);
  visit("pi", &Group::pi);
  visit("members", &Group::members);
  visit("shares", &Group::shares);
  visit("allowance", &Group::allowance);
  visit("network", &Group::network);
}

void for_each_field(Of<FolderMount> /*unused*/, auto&& visit) {
  visit("source", &FolderMount::source);
  visit("target", &FolderMount::target);
  visit("read_only", &FolderMount::read_only);
}

void for_each_field(Of<Claim> /*unused*/, auto&& visit) {
  visit("token", &Claim::token);
  visit("id", &Claim::id);
  visit("group", &Claim::group);
  visit("name", &Claim::name);
  visit("made_by", &Claim::made_by);
  visit("made_at", &Claim::made_at);
  visit("is_adopted", &Claim::is_adopted);
  visit("shares", &Claim::shares);
  visit("folders", &Claim::folders);
  visit("volumes", &Claim::volumes);
  visit("host_ports", &Claim::host_ports);
  visit("removes_itself", &Claim::removes_itself);
  visit("desktop", &Claim::desktop);
  visit("restarts", &Claim::restarts);
  visit("should_run", &Claim::should_run);
  visit("restarted_at", &Claim::restarted_at);
  visit("restart_problem", &Claim::restart_problem);
  visit("missing_since", &Claim::missing_since);
}

void for_each_field(Of<Trespass> /*unused*/, auto&& visit) {
  visit("gpu", &Trespass::gpu);
  visit("who", &Trespass::who);
  visit("owner", &Trespass::owner);
  visit("pid", &Trespass::pid);
}

void for_each_field(Of<Survey::Holdings> /*unused*/, auto&& visit) {
  visit("group", &Survey::Holdings::group);
  visit("shares", &Survey::Holdings::shares);
}

void for_each_field(Of<Survey> /*unused*/, auto&& visit) {
  visit("groups", &Survey::groups);
  visit("trespasses", &Survey::trespasses);
  visit("problem", &Survey::problem);
}

}  // namespace gpuward::lab
