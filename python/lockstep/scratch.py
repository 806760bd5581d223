"""Temporary folders that live as long as an object does."""

import contextlib
import errno
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

from lockstep.errors import InputError


class Scratch:
    """A fresh folder. It goes with the last reference to this, or when Python exits."""

    def __init__(self, kind: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=f"lockstep-{kind}-")).absolute()
        self._finalizer = weakref.finalize(self, _remove, self.path, os.getpid())

    def remove(self) -> None:
        self._finalizer()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()

    def __deepcopy__(self, _: object) -> "Scratch":
        return self

    def __reduce__(self) -> str:
        raise TypeError("this lives in a temporary folder, so it cannot be pickled; save it first")


def require_room() -> None:
    """Raises if the disk of the temporary folders is full."""
    try:
        with tempfile.TemporaryFile() as probe:
            os.posix_fallocate(probe.fileno(), 0, 16 << 10)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = f"{error.strerror}; make room, or set TMPDIR"
            raise InputError(message, location=tempfile.gettempdir()) from None


@contextlib.contextmanager
def explaining_full_disk() -> Iterator[None]:
    """Libraries that write temporary files each have their own words for it."""
    try:
        yield
    except OSError:
        require_room()
        raise


def _remove(folder: Path, owner: int) -> None:
    # A forked process only borrows the folder.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
