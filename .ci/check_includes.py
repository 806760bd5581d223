"""Checks that each room includes only the rooms below it. Usage: check_includes.py ROOT"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# An arrow means "may include". It carries on through the rooms that it points to.
ARROWS = {
    "semantics/ir": [],
    "semantics/interp": ["semantics/ir"],
    "compiler": ["semantics/ir"],
    "sim": ["semantics/ir"],
    "golden": ["compiler", "semantics/interp", "sim"],
    "tools": ["golden"],
    "python": ["tools"],
}
# These hold no library code, so no room includes them.
OUTSIDE = ["bench", "hw", "tests"]
SUFFIXES = {".cpp", ".h", ".inc", ".td"}
INCLUDE = re.compile(r'\s*#?\s*include\s*["<]([^">]+)[">]')


def reachable(room: str) -> set[str]:
    return {room}.union(*(reachable(lower) for lower in ARROWS[room]))


def room_of(path: str) -> str | None:
    return next((room for room in [*ARROWS, *OUTSIDE] if path.startswith(room + "/")), None)


def violations(root: Path, room: str, file: Path) -> Iterator[str]:
    place = file.relative_to(root)
    for number, line in enumerate(file.read_text(errors="replace").splitlines(), start=1):
        if not (match := INCLUDE.match(line)):
            continue
        included = match[1]
        folder = place.parent if included.startswith(".") else Path()
        target = room_of(os.path.normpath(folder / included))
        if target and target not in reachable(room):
            yield f"{place}:{number}: {room} may not include {target} ({included})"


def main(root: Path) -> int:
    found = [
        violation
        for room in ARROWS
        for file in sorted((root / room).rglob("*"))
        if file.suffix in SUFFIXES
        for violation in violations(root, room, file)
    ]
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
