"""Runs `hailer demo`."""

from harness import Server


class Demo(Server):
    """`data` is its TMPDIR, which it must leave as empty as it found it."""

    def __init__(self, data, flags=()):
        data.mkdir()
        super().__init__(data, flags, env={"TMPDIR": str(data)})

    @property
    def arguments(self):
        return ["demo", "--listen", "127.0.0.1:0", *self.flags]

    @property
    def store_flags(self):
        (store,) = self.data.iterdir()
        return ["--data", store]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop()
        assert list(self.data.iterdir()) == []
