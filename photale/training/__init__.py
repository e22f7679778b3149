"""Learn what ships in photale/learned from the public data sets."""
