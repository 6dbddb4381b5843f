"""A guarded server as its clients see it through TLS, whoever ends that."""

import http.client
import ssl
from contextlib import closing

import grpc

from clients import EventStream, WebSocket
from harness import HERE, PATIENCE_S, fix, ids
from tokens import Caller


class Https(Caller):
    """A service that trusts `authority` alone, and calls the server or a proxy on `port`."""

    def __init__(self, server, authority, port=None):
        super().__init__(server, "service", "back-end")
        self.authority, self.port = authority, port or server.port

    @property
    def url(self):
        return f"https://127.0.0.1:{self.port}"

    def connect(self, context=None):
        context = context or self.authority.client()
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=PATIENCE_S, context=context
        )
        connection.connect()
        return connection

    def certificate(self):
        """The one that a new connection is shown."""
        with closing(self.connect()) as connection:
            return ssl.DER_cert_to_PEM_cert(connection.sock.getpeercert(binary_form=True))

    def websocket(self, loop, path):
        url = f"wss://127.0.0.1:{self.port}{path}"
        return WebSocket(loop, url, ssl=self.authority.client(), extra_headers=self.headers)

    def channel(self):
        roots = grpc.ssl_channel_credentials(self.authority.certificate.read_bytes())
        return grpc.secure_channel(f"127.0.0.1:{self.port}", roots)


def ride_over_every_protocol(service, proto, loop):
    """Pings by gRPC, books by HTTP, accepts on a socket, and hears of it from the event stream."""
    with service.channel() as channel:
        pings = [proto.Ping(**fix(f"busy-{n}", (10, 10))) for n in range(5000)]
        call = proto.Stub(channel).BatchDriverLocations
        metadata = list(service.headers.items())
        assert call(proto.Batch(locations=pings), PATIENCE_S, metadata).acknowledged
    assert len(service.nearby((10, 10), limit=5000)) == len(pings)

    with (
        closing(EventStream(service)) as events,
        closing(service.websocket(loop, "/driver?id=driver")) as phone,
    ):
        phone.send(lat=HERE[0], lng=HERE[1])
        phone.round_trip()
        assert ids(service.nearby()) == ["driver"]
        trip = service.book()
        assert phone.next(type="offer")["trip"]["trip_uuid"] == trip
        phone.send(type="accept", trip_uuid=trip)
        assert events.through("ACCEPTED")[-1]["trip_uuid"] == trip
