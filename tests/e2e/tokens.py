"""Tokens made by PyJWT, and servers as their bearers see them."""

import time

import jwt

from harness import Server

SECRET = "a secret for the tests, long enough"
GUARDED = ("--secret", SECRET, "--driver-ttl", "120s", "--offer-timeout", "120s")
POLLED = (*GUARDED, "--user-rate", "1000")  # `eventually` would outrun the usual rate.


def token(role, sub, secret=SECRET, ttl_s=3600, **claims):
    return jwt.encode({"role": role, "sub": sub, "exp": time.time() + ttl_s, **claims}, secret)


def bearer(text):
    return {"authorization": f"Bearer {text}"}


class Caller(Server):
    """Makes a Server's calls with a token. Stop and start the `server` itself."""

    def __init__(self, server, role, sub, **claims):
        self.server = server
        self.token = token(role, sub, **claims)
        self.headers = bearer(self.token)

    def __getattr__(self, name):
        return getattr(self.server, name)

    def _send(self, connection, method, path, body=None, headers=None):
        super()._send(connection, method, path, body, {**self.headers, **(headers or {})})

    def as_rider(self, sub="rider", **claims):
        return Caller(self.server, "rider", sub, **claims)

    def as_driver(self, sub="driver", **claims):
        return Caller(self.server, "driver", sub, **claims)

    def suspend(self, driver, **members):
        return self.request("PUT", f"/v1/suspensions/{driver}", members).json()

    def reinstate(self, driver):
        return self.request("DELETE", f"/v1/suspensions/{driver}").json()


def as_service(server, **claims):
    return Caller(server, "service", "back-end", **claims)
