import pytest

from agents import Agent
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
