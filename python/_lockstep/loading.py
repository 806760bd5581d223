"""Makes a fresh interpreter the process that the C++ library expects."""

import os
import signal
import sys

RUN_PACKAGES = "libmlir-22 libllvm22 libopenblas0-serial libtomlplusplus3 coinor-libcbc3"


def load_library() -> str | None:
    """Imports the extension. If it cannot, gives the cause and the remedy."""
    # Python changes these, and would see them only between its own instructions.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("LOCKSTEP_PYTHON", sys.executable)
    # Pass plugins expect their host to supply MLIR's symbols.
    sys.setdlopenflags(os.RTLD_LAZY | os.RTLD_GLOBAL)
    try:
        import _lockstep.native  # noqa: F401
    except ModuleNotFoundError:
        return (
            f"Lockstep's extension was not built for this Python, {sys.version.split()[0]}; "
            "run './dev build' and use build/venv/bin/python, or run 'pip install .' with this one"
        )
    except ImportError as error:
        return (
            f"cannot load Lockstep's library ({error}); "
            f"install what it needs with 'apt-get install {RUN_PACKAGES}'"
        )
    return None
