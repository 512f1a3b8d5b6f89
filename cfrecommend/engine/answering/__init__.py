"""Ranks products from a finished build. It needs only numpy, so web processes may import it."""
