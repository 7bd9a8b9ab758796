"""A real gRPC server that plays the kubelet's pod-resources API, and what a kubelet leaves on its node."""

import os
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"  # the tests fork only to run programs
grpc = pytest.importorskip("grpc")
descriptors = pytest.importorskip("google.protobuf.descriptor_pb2")
factories = pytest.importorskip("google.protobuf.message_factory")

SOCKET = "var/lib/kubelet/pod-resources/kubelet.sock"
MESSAGES = {
    "ListPodResourcesResponse": "1 pod_resources PodResources*",
    "PodResources": "1 name string, 2 namespace string, 3 containers ContainerResources*, 4 cpu_ids int64*",
    "ContainerResources": "1 name string, 2 devices ContainerDevices*, 3 cpu_ids int64*, 5 dynamic_resources DynamicResource*",
    "ContainerDevices": "1 resource_name string, 2 device_ids string*, 3 topology TopologyInfo",
    "TopologyInfo": "1 nodes NUMANode*",
    "NUMANode": "1 ID int64",
    "DynamicResource": "2 claim_name string, 3 claim_namespace string, 4 claim_resources ClaimResource*",
    "ClaimResource": "1 cdi_devices CDIDevice*, 2 driver_name string, 3 pool_name string, 4 device_name string",
    "CDIDevice": "1 name string",
}


def response_class():
    field = descriptors.FieldDescriptorProto
    file = descriptors.FileDescriptorProto(name="api.proto", package="v1", syntax="proto3")
    for message, fields in MESSAGES.items():
        described = file.message_type.add(name=message)
        for number, name, kind in map(str.split, fields.split(",")):
            bare = kind.rstrip("*")
            typed = {"type": field.TYPE_MESSAGE, "type_name": f".v1.{bare}"} if bare in MESSAGES else {"type": getattr(field, f"TYPE_{bare.upper()}")}
            described.field.add(name=name, number=int(number), label=field.LABEL_OPTIONAL if bare == kind else field.LABEL_REPEATED, **typed)
    return factories.GetMessages([file])["v1.ListPodResourcesResponse"]


Response = response_class()


def container(*ids, name="main", resource="nvidia.com/gpu", claims=()):
    """Claims are (claim, device) of NVIDIA's DRA driver, in the pool gpu07."""
    return {
        "name": name,
        "cpu_ids": [2, 3],
        "devices": [{"resource_name": resource, "device_ids": [each], "topology": {"nodes": [{"ID": 1}]}} for each in ids],
        "dynamic_resources": [
            {"claim_name": claim, "claim_namespace": "default", "claim_resources": [{"driver_name": "gpu.nvidia.com", "pool_name": "gpu07", "device_name": device, "cdi_devices": [{"name": "k8s.gpu.nvidia.com/claim=x"}]}]}
            for claim, device in claims
        ],
    }


def pod_cgroup(uid):
    return f"kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{uid.replace('-', '_')}.slice"


def in_pod(uid):
    """/proc/PID/cgroup of one of its processes."""
    return f"0::/{pod_cgroup(uid)}/cri-containerd-{'c' * 64}.scope\n"


class Kubelet:
    def __init__(self, node):
        self.node = node
        self.pods = {}
        self.calls = 0
        self.refusal = self.raw = self.server = None
        self.answers = threading.Event()
        self.answers.set()

    def add(self, name, *containers, uid=None, started=None, has_logs=True):
        """The name is NAMESPACE/NAME. Gives its UID."""
        uid = uid or str(uuid.uuid4())
        namespace, bare = name.split("/")
        if has_logs:
            folder = self.node.root / f"var/log/pods/{namespace}_{bare}_{uid}"
            folder.mkdir(parents=True)
            if started:
                os.utime(folder, (started, started))
        self.pods = self.pods | {name: {"name": bare, "namespace": namespace, "containers": list(containers)}}
        return uid

    def remove(self, name):
        self.pods = {key: pod for key, pod in self.pods.items() if key != name}

    def answer(self, request, context):
        assert request == b""
        self.calls += 1
        self.answers.wait()
        if self.refusal:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, self.refusal)
        return self.raw or Response(pod_resources=self.pods.values()).SerializeToString()

    def start(self):
        path = self.node.root / SOCKET
        path.parent.mkdir(parents=True, exist_ok=True)
        self.folder = os.open(path.parent, os.O_PATH)  # the path may be too long for a socket
        self.server = grpc.server(ThreadPoolExecutor(16))
        self.server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("v1.PodResourcesLister", {"List": grpc.unary_unary_rpc_method_handler(self.answer)})])
        self.server.add_insecure_port(f"unix:/proc/self/fd/{self.folder}/{path.name}")
        self.server.start()
        return self

    def stop(self):
        self.answers.set()
        if self.server:
            self.server.stop(0).wait()
            os.close(self.folder)
        self.server = None


@pytest.fixture
def kubelet(node):
    started = Kubelet(node).start()
    yield started
    started.stop()
