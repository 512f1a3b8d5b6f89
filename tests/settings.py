"""A small shop for the tests. DATABASE_URL chooses its database."""

SECRET_KEY = "tests"
