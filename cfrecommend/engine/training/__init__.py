"""Replays a shop's past, to learn the blend's weights and to judge a tuning."""
