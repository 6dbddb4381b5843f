"""Tests that need Kafka. They share one broker, and each has a topic of its own.

Run them once, with no --store: those that need MariaDB or MySQL start both.
"""

import itertools

import pytest

pytest.register_assert_rewrite("kafka_support", "sinks")

from kafka_support import Daemon, Topic  # noqa: E402

from kafka_servers import Broker  # noqa: E402
from sinks import archive, gate, index, opensearch, s3, start_sink  # noqa: E402, F401

TOPIC_NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def kafka():
    """The broker. A test that kills or pauses it must bring it back."""
    with Broker() as broker:
        yield broker


@pytest.fixture
def topic(kafka, cleanup):
    """A topic that does not exist yet."""
    fresh = Topic(kafka, f"cells-{next(TOPIC_NUMBERS)}")
    cleanup.callback(fresh.close)
    return fresh


@pytest.fixture
def daemon(cleanup):
    """daemon("sink", "s3", *flags) starts a relay or a sink, which must stop cleanly in the end."""

    def start(*arguments, env=None):
        started = Daemon(arguments, env)
        cleanup.callback(started.finish)
        started.start()
        return started

    return start


@pytest.fixture
def relay(daemon, topic):
    """relay(server) relays that server's store to `topic`."""
    return lambda server, *flags, env=None: daemon(
        "relay", *server.store_flags, *topic.flags, *flags, env=env
    )
