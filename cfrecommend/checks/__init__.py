"""System checks. Importing a module registers its checks."""

from cfrecommend.checks import setup, web, wiring

__all__ = ["setup", "web", "wiring"]
