#pragma once

#include "docker/containers.h"
#include "lab/channel.h"
#include "lab/service/settings.h"
#include "store/lab_store.h"
#include "tenancy/admission.h"
#include "tenancy/roles.h"

namespace gpuward::lab {

// One request being served, in a process of its own.
class Call {
 public:
  Call(const ServiceSettings& its_settings, Caller its_caller, Request its_request, Channel* its_channel);

  Ruling<void> read_lab();

  // Does nothing to the store in a dry run, nor if `edit` refuses.
  Ruling<void> change(const std::function<Ruling<void>(Lab&)>& edit);
  Ruling<void> change_claim(const Claim& claim, const std::function<void(Claim&)>& edit);

  // Of the request's group. The caller's role is looked at in the same transaction.
  Ruling<void> change_group(Role needed, const std::function<Ruling<void>(Group&)>& edit);

  Result<const Inventory*> inventory();  // read once
  [[nodiscard]] GpuSource gpu_source() {
    return [this] { return inventory(); };
  }
  [[nodiscard]] const std::vector<Gpu>& gpus_known() const;  // without asking

  // A group's starts share this, and a revoke has it alone, so that no container comes up on a GPU as it changes hands.
  [[nodiscard]] Result<Fd> hold_grants(const std::string& group, int lock_kind) const;

  // For a stream, which outlasts the check at its start. Cheap to call often.
  Ruling<void> check_still_member(const std::string& group);

  // "Granted GPU 3", or in a dry run "Would grant GPU 3".
  void say(std::string_view would, std::string_view did, std::string_view what);
  void warn(std::string text) { answer.warnings.push_back(std::move(text)); }
  void note_target(const Claim& claim);

  const ServiceSettings& settings;
  const Caller caller;
  const Request request;
  Channel* const channel;  // none for the service's own work
  const LabStore store;
  docker::Engine engine;
  Lab lab;  // as of the start, or of the latest change
  Answer answer;
  Fd copy_lock;

  // For the audit log.
  std::string group_name;
  std::vector<std::string> container_ids;

 private:
  std::optional<Inventory> inventory_;
  double member_checked_at_;
};

std::string docker_socket_of(const ServiceSettings& settings);

}  // namespace gpuward::lab
