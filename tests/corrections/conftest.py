from told import library

__all__ = ["library"]
