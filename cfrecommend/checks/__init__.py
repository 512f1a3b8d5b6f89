"""System checks. Importing a module registers its checks."""
