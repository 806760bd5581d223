"""`python -m lockstep` is the `lockstep` command."""

import sys

from _lockstep.commands import lockstep

sys.exit(lockstep())
