"""Works out a build's overview and rows from a shop's events."""
