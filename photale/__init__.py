"""Short, true stories from photos. Each command of the command line is a function here."""

import os

import lazy_loader

# ONNX Runtime reads this as it is imported. Its own function for this leaves the uploader running.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# The names in __init__.pyi are imported on first use, so that a command pays only for its own.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
