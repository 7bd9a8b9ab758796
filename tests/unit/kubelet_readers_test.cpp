#include <fmt/core.h>

#include <protozero/pbf_writer.hpp>

#include "base/text.h"
#include "docker/container.h"
#include "formats/json_access.h"
#include "formats/proc_files.h"
#include "kubernetes/kubelet/api_pods.h"
#include "kubernetes/kubelet/pod_resources.h"
#include "property.h"

namespace gpuward::kubelet {
namespace {

constexpr std::string_view kUid = "0f6a1b2c-3d4e-4f50-8172-93a4b5c6d7e8";

std::string any_name() {
  return *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string("abcxyz019-."))));
}

std::pair<std::string, DeviceId> any_device_id() {
  const std::int64_t number = *rc::gen::inRange(0, 100);
  const std::string uuid = "GPU-" + any_name().substr(0, 36);
  const std::vector<std::pair<std::string, DeviceId>> forms{
      {uuid, {.uuid = uuid}},
      {"MIG-" + uuid.substr(4), {.uuid = "MIG-" + uuid.substr(4)}},
      {fmt::format("MIG-{}/{}/1", uuid, number), {.uuid = uuid, .gpu_instance = number, .compute_instance = 1}},
      {fmt::format("nvidia{}", number), {.minor = number}},
      {fmt::format("nvidia2/gi{}", number), {.minor = 2, .gpu_instance = number}}};
  auto form = forms[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, forms.size()))];
  if (*rc::gen::arbitrary<bool>()) {
    form.first += form.second.minor ? "/vgpu7" : "::7";
    form.second.replica = "7";
  }
  return form;
}

// With fields that a later kubelet might add, and the name last.
std::string any_response(std::vector<ListedPod>& pods) {
  std::string message;
  protozero::pbf_writer response(message);
  for (int count = *rc::gen::inRange(0, 4); count > 0; --count) {
    ListedPod& listed = pods.emplace_back(ListedPod{any_name(), any_name(), {any_name()}});
    protozero::pbf_writer pod(response, 1);
    pod.add_fixed64(9, 1);
    pod.add_string(2, listed.name_space);
    {
      protozero::pbf_writer container(pod, 3);
      for (int devices = *rc::gen::inRange(0, 4); devices > 0; --devices) {
        const auto [text, id] = any_device_id();
        protozero::pbf_writer resource(container, 2);
        resource.add_string(2, "0000:3b:00.1");
        resource.add_string(2, text);
        listed.allocations.push_back({listed.containers[0], id});
      }
      container.add_int64(3, 7);
      container.add_string(1, listed.containers[0]);
    }
    pod.add_string(1, listed.name);
  }
  return message;
}

TEST(PodResources, WhatIsWrittenIsRead) {
  expect_property([] {
    std::vector<ListedPod> pods;
    const std::string message = any_response(pods);
    RC_ASSERT(parse_pod_resources(message).value() == pods);
  });
}

TEST(PodResources, ADamagedAnswerIsRefusedOrGivesNamesThatAreSafeToShow) {
  expect_property([] {
    std::vector<ListedPod> pods;
    std::string message = any_response(pods) + ' ';
    for (int i = *rc::gen::inRange(0, 4); i > 0; --i)
      message[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, message.size()))] = *rc::gen::arbitrary<char>();
    message.pop_back();
    for (const ListedPod& pod : parse_pod_resources(message).value_or(std::vector<ListedPod>{}))
      RC_ASSERT(!pod.name.empty() && printable(pod.id()) == pod.id());
  });
}

TEST(PodResources, AListTooLongIsRefusedAndNotCut) {
  std::string message;
  for (int count = 0; count < 4097; ++count) message += "\x0a\x03\x0a\x01x";
  EXPECT_FALSE(parse_pod_resources(message));
  EXPECT_EQ(parse_pod_resources(message.substr(5)).value().size(), 4096U);
}

TEST(DeviceIds, OtherDevicesAndHalfIdsAreNoGpus) {
  for (const char* text : {"", "0", "nvidia", "nvidiactl", "nvidia0/gi", "nvidia0::1", "GPU-a::", "GPU-a::1::2",
                           "GPU-a/1/0", "MIG-GPU-a", "MIG-GPU-a/1", "0000:3b:00.1", "nvidia99999999999999999999999"})
    EXPECT_FALSE(parse_device_id(text)) << text;
}

TEST(PodCgroupNames, EachDriverAndRuntimeGivesThePod) {
  const std::string id(64, 'a');
  const auto place_of = [&](std::string_view pattern, const Text& own_pod = {}) {
    const std::string with_id = replace_all(pattern, "ID", id);
    return parse_cgroup_place(replace_all(replace_all(with_id, "U-U", kUid), "U_U", replace_all(kUid, "-", "_")),
                              own_pod);
  };
  for (const char* text : {
           "0::/kubepods.slice/kubepods-podU_U.slice/cri-containerd-ID.scope",
           "0::/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-podU_U.slice/crio-ID.scope/container",
           "0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-podU_U.slice/docker-ID.scope",
           "0::/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-podU_U.slice/cri-containerd-ID.scope",
           "0::/kubepods/podU-U/docker/ID",
           "4:memory:/kubepods/burstable/podU-U/ID\n1:cpu,cpuacct:/kubepods/burstable/podU-U/ID\n0::/",
           "4:memory:/system.slice/containerd.service/kubepods-burstable-podU_U.slice:cri-containerd:ID",
           "0::/../../kubepods-burstable-podU_U.slice/cri-containerd-ID.scope",
           "0::/../../../besteffort/podU-U/ID",
           "0::/../../podU-U/ID",
       })
    EXPECT_EQ(place_of(text).value_or(CgroupPlace{}).owner, (WorkloadRef{WorkloadKind::pod, std::string(kUid)}))
        << text;
  for (const char* text :
       {"0::/user.slice/user@7.service/kubepods/podU-U", "0::/mine/burstable/podU-U", "0::/kubepods/pod1"})
    EXPECT_FALSE(place_of(text)) << text;
  EXPECT_EQ(place_of("0::/docker/ID/kubepods/podU-U")->owner.kind, WorkloadKind::docker);
  EXPECT_EQ(place_of("0::/kubepods/podU-U/ID/slurmstepd.scope/job_5", std::string(kUid))->owner.id, "5");
}

TEST(PodCgroupNames, ALabelAloneDoesNotHideADockerContainer) {
  const auto is_in_a_pod = [](std::string_view parent) {
    return docker::parse_container(
               fmt::format(R"({{"Id": "{}", "Config": {{"Labels": {{"io.kubernetes.pod.uid": "u"}}}},
      "HostConfig": {{"CgroupParent": "{}"}}}})",
                           std::string(64, 'a'), parent))
        ->is_in_a_pod;
  };
  EXPECT_TRUE(is_in_a_pod("/kubepods/burstable/podu"));
  EXPECT_FALSE(is_in_a_pod(""));
}

TEST(ApiPods, TheOutcomeIsTheMostTellingOne) {
  const auto outcome = [](std::string_view status, std::string_view metadata = "") {
    const std::string pod = fmt::format(R"({{"metadata": {{{}}}, "status": {{{}}}}})", metadata, status);
    return read_api_pod(json_access::parse(pod)).outcome;
  };
  const char* deleted = R"("deletionTimestamp": "2026-03-01T12:00:00Z")";
  EXPECT_EQ(outcome(R"("phase": "Running")"), std::nullopt);
  EXPECT_EQ(outcome(R"("phase": "Running")", deleted), "Deleted");
  EXPECT_EQ(outcome(R"("phase": "Succeeded")"), "Succeeded");
  EXPECT_EQ(outcome(R"("phase": "Failed", "reason": "Evicted")"), "Evicted");
  EXPECT_EQ(
      outcome(R"("conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}])",
              deleted),
      "PreemptionByScheduler");
  EXPECT_EQ(outcome(R"("phase": "Failed", "containerStatuses": [7, {"state": {"terminated": {"exitCode": 1}}}])"),
            "Failed (exit code 1)");
}

TEST(ApiPods, AStaticPodHasTheUidThatItsNodeKnows) {
  const char* mirror = R"({"metadata": {"uid": "mirror", "annotations": {"kubernetes.io/config.mirror": "hash"}}})";
  EXPECT_EQ(read_api_pod(json_access::parse(mirror)).uid, "hash");
}

TEST(ApiPods, SlicesOfEachVersionAreRead) {
  const auto devices = read_slice(json_access::parse(R"({"spec": {"pool": {"name": "p"}, "devices": [
    {"name": "v1", "attributes": {"gpu.nvidia.com/uuid": {"string": "GPU-a"}}},
    {"name": "v1beta1", "basic": {"attributes": {"uuid": {"string": "GPU-b"}}}}]}})"));
  ASSERT_EQ(devices.size(), 2U);
  EXPECT_EQ(devices[0].uuid + devices[1].uuid, "GPU-aGPU-b");
}

}  // namespace
}  // namespace gpuward::kubelet
