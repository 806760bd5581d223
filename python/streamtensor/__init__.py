"""StreamTensor's pass API, over Lockstep's passes. docs/python.md is the manual."""

from streamtensor import ir, passes

__all__ = ["ir", "passes"]
