"""The main loop of a worker process. `lockstep.worker` is the other end."""

import fcntl
import json
import os
import pickle
import select
import signal

from _lockstep.loading import load_library


def _die_with(lifeline: int) -> None:
    """Has the kernel kill this process when the pipe's other end closes, whatever it is doing."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([lifeline], [], [], 0)[0]:
        os._exit(0)


def serve(requests: int, replies: int, lifeline: int) -> None:
    """Answers each pickled method of `Jobs` and its arguments with a result and a problem."""
    for descriptor in (requests, replies, lifeline):
        os.set_inheritable(descriptor, False)
    # `select` takes only low numbers, which the caller's may not be.
    _die_with(os.dup(lifeline))
    with open(requests, "rb") as reader, open(replies, "wb") as writer:

        def reply(result: object, problem: object = None) -> None:
            writer.write(pickle.dumps((result, problem)))
            writer.flush()

        if cause := load_library():
            pickle.load(reader)
            reply(None, {"kind": "unavailable", "message": cause})
            return
        from _lockstep.jobs import Jobs
        from _lockstep.native import Failure

        jobs = Jobs()
        while reader.peek(1):
            job, arguments = pickle.load(reader)
            try:
                reply(job(jobs, *arguments))
            except Failure as failure:
                reply(None, json.loads(str(failure)))
