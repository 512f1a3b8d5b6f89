"""The compiled, threaded loops behind neighbours and rules."""
