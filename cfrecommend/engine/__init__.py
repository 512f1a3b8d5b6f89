"""The arithmetic of recommending: arrays in, arrays out, with no Django."""
