"""A small, complete shop that shows how to integrate cfrecommend."""
