"""A short run of ./dev soak."""

import pytest
from harness.servers import SERVERS
from soak.visits import soak


@pytest.mark.slow
@pytest.mark.parametrize("name", SERVERS)
def test_a_busy_server_is_unharmed(name):
    assert soak(name, visits=15, seed=1) > 0
