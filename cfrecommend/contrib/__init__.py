"""Ready-made wiring for shop frameworks."""
