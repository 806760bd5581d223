"""The binding to Lockstep's C++ library, and what runs in the process that loads it.

Nothing here is public, and nothing imports NumPy or torch, so that such a process starts quickly.
"""
