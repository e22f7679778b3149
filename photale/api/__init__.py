"""The typed Python API, one module for each group of verbs. `photale` exports them."""
