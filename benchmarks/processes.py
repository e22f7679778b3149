"""Keep one piece of work's peak memory out of the next one's."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def apart(function, *arguments, **options):
    """Call a function in a process of its own. A child inherits its parent's peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()
