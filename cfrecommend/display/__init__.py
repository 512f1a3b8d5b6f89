"""Turns lists into what a shopper sees. The template tags and the API share it."""
