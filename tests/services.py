"""Real servers for the tests, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest


def program(name):
    if not (found := shutil.which(name)):
        pytest.skip(f"needs {name} on PATH: `make services` installs it")
    return found


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def running(command, log, **options):
    """A server that is killed at the end, with every process that it has started."""
    with log.open("ab") as output:
        options = {"stdout": output, "stderr": output, "start_new_session": True} | options
        server = psutil.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options)
    server.log = log
    try:
        yield server
    finally:
        kill(server)


def kill(server):
    if server.poll() is None:
        family = server.children(recursive=True)
        os.killpg(server.pid, signal.SIGKILL)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def until(ready, server, pause=0.2):
    """Wait for `ready()` to be true, or to stop raising `OSError`."""
    deadline = time.monotonic() + 600
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if result := ready():
                return result
        time.sleep(pause)
    pytest.fail(f"gave up waiting:\n{server.log.read_text()[-3000:]}")


def addresses(*servers):
    """Every host that these servers and their children listen on or talk to."""
    hosts = set()
    for process in (each for server in servers for each in [server, *server.children(True)]):
        with suppress(psutil.NoSuchProcess):
            for connection in process.net_connections():
                hosts |= {end.ip for end in (connection.laddr, connection.raddr) if end}
    return {host.removeprefix("::ffff:") for host in hosts}


def s3_environment(port):
    """Everything explicit, so that no client looks for a developer's account or a cloud's."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "photale",
        "AWS_SECRET_ACCESS_KEY": "only-for-tests",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }


def weed_on_free_ports(port):
    """SeaweedFS's options for serving S3 at `port`, and for keeping the rest out of the way."""
    others = "master.port volume.port filer.port".split()
    others += [f"{part}.port.grpc" for part in ("master", "volume", "filer", "s3")]
    ports = [other for other in free_ports(len(others) + 1) if other != port]
    options = dict(zip(others, ports, strict=False)) | {"s3.port": port, "s3.ip.bind": "127.0.0.1"}
    return [f"-{name}={value}" for name, value in options.items()]
