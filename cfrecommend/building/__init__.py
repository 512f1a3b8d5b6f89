"""Turns events into builds, in the background.

Web processes may import `jobs`, `publishing` and `health`. The other modules bring in scipy and numba.
"""
