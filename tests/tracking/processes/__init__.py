"""Programs that the system tests start."""
