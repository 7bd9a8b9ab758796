import pytest

from agents import Agent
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
def fleet(tmp_path):
    with cluster(tmp_path) as slurm:
        yield Fleet(slurm)
