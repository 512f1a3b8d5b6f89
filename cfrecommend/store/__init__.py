"""Low-level reads and writes of our own tables, shared by the layers above."""
