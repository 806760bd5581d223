"""Calls the C++ library in a process of its own.

A crash there is an exception here, a kill stops any work at once, and the library shares no
threads, locks or symbols with torch. The process is started afresh, since forking a large
threaded one is slow and can deadlock.
"""

from __future__ import annotations

import contextlib
import logging
import os
import pickle
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar, TypeVarTuple, cast

import _lockstep
from _lockstep.jobs import Jobs

from lockstep.errors import Diagnostic, InternalError, error_for

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")

_START = (
    "import sys; sys.path.append(sys.argv[1]); from _lockstep.serve import serve; "
    "serve(*map(int, sys.argv[2:]))"
)
_POLL_MILLISECONDS = 200
_LAST_WORDS = 2000

_log = logging.getLogger("lockstep")


class WorkerDied(InternalError):
    """The process ended in the middle of a job."""

    default_kind = "crash"


class Worker:
    """Does one job at a time. Any exception but a job's own problem closes it."""

    def __init__(
        self,
        names: Mapping[str, str] | None = None,
        *,
        shared: tuple[int, ...] = (),
        keeps_files: bool = False,
    ) -> None:
        """`names` gives what messages should call temporary files. `shared` are descriptors to
        pass on. With `keeps_files`, temporary files that finished jobs leave, such as reproducers,
        stay."""
        self.names = dict(names or {})
        self._owner = os.getpid()
        self._logged = 0
        with contextlib.ExitStack() as near, contextlib.ExitStack() as far:
            self._folder = Path(tempfile.mkdtemp(prefix="lockstep-")).absolute()
            near.callback(_tidy, self._folder)
            self._stdout, self._stderr = (
                near.enter_context(tempfile.TemporaryFile()) for _ in "12"
            )
            requests, replies, lifeline = os.pipe(), os.pipe(), os.pipe()
            ends = (requests[0], replies[1], lifeline[0])
            for end in ends:
                far.callback(os.close, end)
            self._requests = near.enter_context(open(requests[1], "wb", buffering=0))
            self._replies = near.enter_context(open(replies[0], "rb"))
            near.callback(os.close, lifeline[1])
            packages = os.path.dirname(os.path.dirname(os.path.abspath(_lockstep.__file__)))
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START, packages, *map(str, ends)],
                stdin=subprocess.DEVNULL,
                stdout=self._stdout,
                stderr=self._stderr,
                pass_fds=ends + shared,
                env=os.environ | {"TMPDIR": str(self._folder)},
                start_new_session=True,
            )
            self._finalizer = weakref.finalize(
                self,
                _release,
                self._process,
                self._folder,
                keeps_files,
                near.pop_all(),
                os.getpid(),
            )
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._finalizer()

    @property
    def is_usable(self) -> bool:
        """False once it is closed, and in a forked copy of the process that started it."""
        return self._finalizer.alive and os.getpid() == self._owner

    def call(self, job: Callable[[Jobs, *_Arguments], _Result], *arguments: *_Arguments) -> _Result:
        try:
            result, problem = self._exchange(pickle.dumps((job, arguments)))
        except BaseException:
            _kill_session(self._process)
            shutil.rmtree(self._folder, ignore_errors=True)
            self.close()
            raise
        if problem:
            raise error_for([Diagnostic.from_json(problem, self.rename)])
        return cast(_Result, result)

    @contextlib.contextmanager
    def naming(self, names: Mapping[str, str]) -> Iterator[None]:
        """Adds to `names` for the length of a `with` block."""
        before = self.names
        self.names = {**before, **names}
        try:
            yield
        finally:
            self.names = before

    def rename(self, text: str) -> str:
        for path in sorted(self.names, key=len, reverse=True):
            text = text.replace(path, self.names[path])
        return text

    @property
    def stdout(self) -> str:
        return self.rename(_read(self._stdout.fileno()).decode(errors="replace"))

    @property
    def stderr(self) -> str:
        return self.rename(_read(self._stderr.fileno()).decode(errors="replace"))

    def _exchange(self, request: bytes) -> tuple[object, dict[str, str] | None]:
        try:
            while request:
                request = request[self._requests.write(request) :]
            while not self._poll.poll(_POLL_MILLISECONDS):
                self._log_progress()
            result, problem = pickle.load(self._replies)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise WorkerDied(self._describe_death()) from None
        self._log_progress()
        return result, problem

    def _log_progress(self) -> None:
        if _log.isEnabledFor(logging.INFO):
            lines, end, _ = _read(self._stderr.fileno(), self._logged).rpartition(b"\n")
            self._logged += len(lines + end)
            for line in lines.decode(errors="replace").splitlines():
                _log.info("%s", self.rename(line))

    def _describe_death(self) -> str:
        # It has closed its pipe, and may still be writing a traceback.
        with contextlib.suppress(ChildProcessError):
            os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOWAIT)
        _kill_session(self._process)
        code = self._process.wait()
        how = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
        last_words = self.stderr.strip()[-_LAST_WORDS:]
        return f"Lockstep's process {how}" + (f": {last_words}" if last_words else "")


def _read(file: int, start: int = 0) -> bytes:
    """Leaves the position alone, which the writer shares."""
    return os.pread(file, os.fstat(file).st_size - start, start)


def _kill_session(leader: subprocess.Popen[bytes]) -> None:
    """Compilers and simulators have process groups of their own, but stay in the session."""
    killed: set[int] = set()
    # Until the leader is reaped, no other session can have its number.
    while leader.returncode is None and (members := _session_members(leader.pid) - killed):
        for member in members:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(member, signal.SIGKILL)
        killed |= members
    leader.wait()


def _session_members(session: int) -> set[int]:
    members = {session}
    for process in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if os.getsid(process) == session:
                members.add(process)
    return members


def _tidy(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def _release(
    process: subprocess.Popen[bytes],
    folder: Path,
    keeps_files: bool,
    resources: contextlib.ExitStack,
    owner: int,
) -> None:
    # A forked process only borrows the worker.
    if os.getpid() != owner:
        return
    with resources:
        _kill_session(process)
        if not keeps_files:
            shutil.rmtree(folder, ignore_errors=True)
