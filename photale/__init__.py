"""Short, true stories from photos."""
