"""Checks that every #include under src/ points the way that cmake/layers.txt allows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def read_layers(table: Path) -> dict[str, set[str]]:
    """Maps each folder to all that it may use, directly or not, itself included."""
    allowed: dict[str, set[str]] = {}
    for folder, uses in re.findall(r"^([a-z]+):(.*)$", table.read_text(), re.MULTILINE):
        # A row can name only rows above it, which rules out cycles.
        allowed[folder] = {folder}.union(*(allowed[used] for used in uses.split()))
    return allowed


def breaches(source: Path, folder: str, layers: dict[str, set[str]]) -> Iterator[str]:
    name = source.relative_to(ROOT)
    if folder not in layers:
        yield f"{name}: {folder} is not in cmake/layers.txt"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if not (include := INCLUDE.match(line)):
            continue
        quote, header = include.groups()
        target = header.split("/")[0]
        # <net/if.h> is the system's, though we have a folder of that name.
        if quote == "<" and not (ROOT / "src" / header).exists():
            continue
        if target not in layers or ".." in header:
            yield f'{name}:{number}: write {header} as "folder/name.h"'
        elif target not in layers[folder]:
            yield f"{name}:{number}: {folder} may not use {target}"


def main() -> int:
    layers = read_layers(ROOT / "cmake/layers.txt")
    found = [
        breach
        for source in sorted((ROOT / "src").rglob("*.[ch]"))
        for breach in breaches(source, source.relative_to(ROOT / "src").parts[0], layers)
    ]
    for breach in found:
        print(breach, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
