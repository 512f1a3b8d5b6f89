"""System checks. Importing a module registers its checks."""

from cfrecommend.checks import setup, wiring

__all__ = ["setup", "wiring"]
