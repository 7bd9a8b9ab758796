import pytest

import kubernetes_fleet
from agents import Agent
from docker_rig import docker_daemon
from hub_rig import Hub
from kubernetes_rig import control_plane, k8s
from lab_rig import lab, shared_docker
from postgres_rig import postgres
from slurm_fleet import Fleet
from slurm_rig import cluster
from support import Node


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


@pytest.fixture
def agent(node):
    """Not started yet."""
    agent = Agent(node)
    yield agent
    agent.stop()


@pytest.fixture
def hub(tmp_path):
    """On SQLite, and not started yet."""
    hub = Hub(tmp_path / "hub")
    yield hub
    hub.stop()


@pytest.fixture
def slurm(tmp_path):
    """Of one node, and not started yet."""
    with cluster(tmp_path, ["node-40"]) as made:
        yield made


@pytest.fixture
def fleet(tmp_path):
    with cluster(tmp_path) as slurm:
        yield Fleet(slurm)


@pytest.fixture
def docker():
    with docker_daemon() as daemon:
        yield daemon


@pytest.fixture
def k8s_fleet(k8s, tmp_path):
    fleet = kubernetes_fleet.Fleet(k8s, tmp_path)
    yield fleet
    fleet.stop()
