"""Compile the modules that `photale tell` imports, Prefect's server among them.

Compiling all that is installed takes minutes. Python compiles the few that it imports, but where
PYTHONDONTWRITEBYTECODE is set it would do so again on every start.
"""

from importlib import import_module

from photale.cli import build_parser
from photale.flows.connection import prefect_server

build_parser()
for module in ("photale.api.compute", "photale.models.llama_int8", "huggingface_hub.file_download"):
    import_module(module)
with prefect_server():
    from prefect import flow, task

    flow(lambda: task(lambda: None, name="compile")(), name="compile")()
