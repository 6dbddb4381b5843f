"""Figures beside their targets, as a table while the run goes on and as JSON at its end."""

import dataclasses
import inspect
import textwrap
from dataclasses import dataclass, field
from typing import Any


def number(value: float) -> str:
    """Three significant digits, or more where the whole part has more."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclass
class Figure:
    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""
    sides: dict[str, float] = field(default_factory=dict)  # For a ratio: each server's own cost.
    sides_unit: str = ""

    def is_met(self) -> bool | None:
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most

    def target(self) -> str:
        if self.at_least is not None:
            return f">= {number(self.at_least)}"
        return "" if self.at_most is None else f"<= {number(self.at_most)}"

    def remarks(self) -> str:
        sides = [f"{name} {number(cost)} {self.sides_unit}" for name, cost in self.sides.items()]
        return ", ".join([*sides, self.note] if self.note else sides)


@dataclass
class Outcome:
    figures: list[Figure] = field(default_factory=list)
    error: str | None = None
    seconds: float = 0


class Results:
    def __init__(self, environment: dict[str, str], is_quick: bool) -> None:
        self.environment = environment
        self.is_quick = is_quick
        self.cases: dict[str, Outcome] = {}
        self.current = Outcome()
        for name, value in environment.items():
            print(f"{name:<8} {value}")
        if is_quick:
            print("\nA quick run: the sizes are cut, so its figures say nothing about the targets.")

    def begin(self, name: str, description: str) -> None:
        self.current = self.cases[name] = Outcome()
        print(f"\n{name}\n{textwrap.indent(inspect.cleandoc(description), '  ')}\n")
        print(f"  {'':<52}{'measured':>10} {'':<6}{'target':>11}", flush=True)

    def add(self, figure: Figure) -> None:
        self.current.figures.append(figure)
        is_met = None if self.is_quick else figure.is_met()
        verdict = {True: "met", False: "MISSED", None: ""}[is_met]
        line = (
            f"  {figure.name:<52}{number(figure.value):>10} {figure.unit:<6}"
            f"{figure.target():>11}  {verdict:<7}{figure.remarks()}"
        )
        print(line.rstrip(), flush=True)

    def fail(self, error: str) -> None:
        self.current.error = error
        print(f"  FAILED: {error}")

    def end(self, seconds: float) -> None:
        self.current.seconds = round(seconds, 1)
        print(f"  ({seconds:.0f} s)", flush=True)

    def has_failed(self) -> bool:
        return any(outcome.error for outcome in self.cases.values())

    def conclude(self) -> None:
        print()
        for name, outcome in self.cases.items():
            if outcome.error:
                print(f"failed: {name}")
            for figure in outcome.figures:
                if figure.is_met() is False and not self.is_quick:
                    print(f"missed: {name}: {figure.name}")
        print(f"Done in {sum(outcome.seconds for outcome in self.cases.values()):.0f} s.")

    def as_json(self) -> dict[str, Any]:
        cases = {name: dataclasses.asdict(outcome) for name, outcome in self.cases.items()}
        return {"environment": self.environment, "quick": self.is_quick, "cases": cases}
