"""Tests that need MariaDB or MySQL: run them with --store=mariadb or --store=mysql.

These fixtures start database servers that a test may harm. For the rest, see ../conftest.py.
"""

import pytest

from mysql_servers import Host, ReplicaSet

pytest.register_assert_rewrite("support")


@pytest.fixture
def new_host(flavor, cleanup):
    """new_host("--sync-binlog=0") starts a Host, to kill or pause; it has create_shard()."""
    return lambda *options: cleanup.enter_context(Host(flavor, options))


@pytest.fixture
def new_replica_set(flavor, cleanup):
    """new_replica_set(replicas=2) starts a semi-synchronous ReplicaSet; it has create_shard()."""
    return lambda replicas=2: cleanup.enter_context(ReplicaSet(flavor, replicas))
