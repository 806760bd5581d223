"""The `lockstep` and `lockstep-opt` commands as a wheel installs them."""

import sys

from _lockstep.loading import load_library

_UNAVAILABLE = 3


def _load() -> None:
    if cause := load_library():
        print(f"lockstep: error: {cause}", file=sys.stderr)
        sys.exit(_UNAVAILABLE)


def lockstep() -> int:
    _load()
    from _lockstep import native

    return native.run_command(sys.argv)


def lockstep_opt() -> int:
    _load()
    from _lockstep import native

    return native.run_opt(sys.argv)
