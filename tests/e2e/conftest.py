import pytest

from support import Node


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)
