"""The folder that a user works in: paths, settings, data versions and validation."""
