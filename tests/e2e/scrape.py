"""Reads /metrics, and finds the metrics that the rules, the dashboard and the docs name."""

import re

from harness import ROOT

SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)$", re.MULTILINE)
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
NAME = re.compile(r"\b(?:hailer|process)_[a-z_]*[a-z]\b")
PARTS_OF_A_HISTOGRAM = re.compile(r"_(bucket|sum|count)$")

# Only a node with a ring and Redis has the first, and only a relay or a sink the second.
OF_A_RING = ("hailer_ring_", "hailer_redis_")
OF_EXPORT = ("hailer_relay_", "hailer_sink_")


class Scrape:
    def __init__(self, server):
        reply = server.get("/metrics")
        assert reply.status == 200, reply
        self.text = reply.body.decode()
        self.families = set(re.findall(r"^# TYPE (\w+)", self.text, re.MULTILINE))
        self._samples = [
            (name, dict(LABEL.findall(labels)), float(value))
            for name, labels, value in SAMPLE.findall(self.text)
        ]

    def values(self, name, **labels):
        return [v for n, its, v in self._samples if n == name and labels.items() <= its.items()]

    def __call__(self, name, **labels):
        """The sum of the series that have these labels, of which there must be one."""
        values = self.values(name, **labels)
        assert values, f"no {name} with {labels} in:\n{self.text}"
        return sum(values)

    def label_values(self, label):
        return {labels[label] for _, labels, _ in self._samples if label in labels}


def families_in(*paths):
    names = (name for path in paths for name in NAME.findall(path.read_text()))
    return {PARTS_OF_A_HISTOGRAM.sub("", name) for name in names}


def named_families():
    deploy = [*ROOT.glob("deploy/prometheus/*.yml"), *ROOT.glob("deploy/grafana/*.json")]
    return families_in(*deploy, ROOT / "docs/monitoring.md")


def assert_names_agree(families, is_theirs):
    """Of the names that `is_theirs` picks, all that are used exist, and all are in the docs."""
    families = set(filter(is_theirs, families))
    assert set(filter(is_theirs, named_families())) == families
    assert families <= families_in(ROOT / "docs/monitoring.md")
