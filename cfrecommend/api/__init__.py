"""The REST API, which the browser script uses too."""
