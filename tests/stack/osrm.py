"""A real osrm-routed on a tiny map, and a stand-in for the ways in which one can fail."""

import contextlib
import itertools
import json
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import HERE, ROOT, eventually, moved

OSRM = ROOT / ".deps/osrm/osrm"

# Roads, as meters north and east of HERE. A river runs between the two banks, whose one bridge is
# 1.5 km to the north, and no road leads to the island.
WEST_BANK = [(north, 0) for north in range(-1500, 1501, 100)]
EAST_BANK = [(north, 200) for north in range(-1500, 1501, 100)]
BRIDGE = [(1500, 0), (1500, 200)]
ISLAND = [(north, -300) for north in range(-1500, 1501, 100)]


def build_map(folder):
    roads = [WEST_BANK, EAST_BANK, BRIDGE, ISLAND]
    ids = {spot: n for n, spot in enumerate(sorted(set(itertools.chain(*roads))), 1)}
    lines = ['<osm version="0.6">']
    for spot, n in ids.items():
        lines.append('<node id="{}" lat="{:.7f}" lon="{:.7f}"/>'.format(n, *moved(HERE, *spot)))
    for n, road in enumerate(roads, 1):
        nodes = "".join(f'<nd ref="{ids[spot]}"/>' for spot in road)
        lines.append(f'<way id="{n}">{nodes}<tag k="highway" v="primary"/></way>')
    (folder / "town.osm").write_text("\n".join([*lines, "</osm>"]))

    profile = OSRM / "share/profiles/car.lua"
    for command in (
        [OSRM / "bin/osrm-extract", "-p", profile, "--small-component-size", "1", "town.osm"],
        [OSRM / "bin/osrm-contract", "town.osrm"],
    ):
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "town.osrm"


@contextlib.contextmanager
def routed(town, *flags):
    """Yields the server's URL."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [OSRM / "bin/osrm-routed", "--ip", "127.0.0.1", "--port", str(port), *flags, town]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(is_listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


class StandIn(ThreadingHTTPServer):
    """Gives every call `reply`, once `gate` is open."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply = {"code": "Ok", "durations": [[77]]}
        self.calls = 0
        self.gate = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.gate.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.calls += 1
        self.server.gate.wait()
        with contextlib.suppress(ConnectionError):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(self.server.reply).encode())

    def log_message(self, *_):
        pass
