"""Typed settings and the TOML profiles."""
