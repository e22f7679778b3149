"""docker-compose.yml, with no Docker engine: its configuration, and its commands run natively."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import requests
from photos import make_album
from services import (
    addresses,
    free_ports,
    program,
    running,
    s3_environment,
    until,
    weed_on_free_ports,
)

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": "p@ss/word:1", "PHOTALE_PASSWORD": "only-for-tests"}


def configure(folder, **variables):
    command = [program("docker-compose"), "--env-file", os.devnull, "--profile", "*", "config"]
    no_engine = {"DOCKER_HOST": f"unix://{folder}/none", "HOME": str(folder)}
    return subprocess.run(
        [*command, "--format=json"],
        cwd=ROOT,
        env=no_engine | variables,
        capture_output=True,
        text=True,
    )


def test_the_services_are_closed_to_the_outside_and_cannot_change_photos(tmp_path):
    services = json.loads(configure(tmp_path, PHOTOS="/pictures", **PASSWORDS).stdout)["services"]
    assert {name: each["profiles"] for name, each in services.items() if "profiles" in each} == {
        "gpu-worker": ["gpu"],
        "s3": ["s3"],
    }
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["deploy"]
    ports = [port for each in services.values() for port in each.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    mounts = [mount for each in services.values() for mount in each.get("volumes", [])]
    bound = {(m["source"], m.get("read_only")) for m in mounts if m["type"] != "volume"}
    assert bound == {("/pictures", True)}


@pytest.mark.parametrize("missing", PASSWORDS)
def test_there_is_no_default_password(tmp_path, missing):
    refused = configure(tmp_path, PHOTOS="/pictures", **PASSWORDS | {missing: ""})
    assert refused.returncode and missing in refused.stderr


class Native:
    """Run services with loopback for their hosts, free ports, and folders for their volumes."""

    def __init__(self, services, folder, stack):
        self.services, self.folder, self.stack, self.started = services, folder, stack, []
        self.ports = dict(zip(["5432", "4200", "8333"], map(str, free_ports(3)), strict=True))

    def place(self, text, own_port=None):
        text = re.sub(r"^postgres$|(?<=//)(server|s3)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        ports = self.ports | {"8080": str(own_port)}
        text = re.sub(r"\b(5432|4200|8333|8080)\b", lambda port: ports[port[0]], text)
        return re.sub(r"(^|=)/(?=data|cache|photos)", rf"\1{self.folder}/", text)

    def environment(self, name):
        given = self.services[name]["environment"]
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("PREFECT_", "AWS_"))}
        kept["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{kept['PATH']}"
        kept["PREFECT_HOME"] = str(self.folder / name)
        return kept | s3_environment(self.ports["8333"]) | {k: self.place(given[k]) for k in given}

    def run(self, name, command=None):
        """Like `docker compose run`."""
        command = command or self.services[name]["command"]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment(name), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self, name, command=None, **options):
        """Like `docker compose up`. Gives a function that waits for the service's health check."""
        (port,), service = free_ports(1), self.services[name]
        env = self.environment(name) | {"PREFECT_WORKER_WEBSERVER_PORT": str(port)}
        command = command or list(map(self.place, service["command"]))
        options = {"env": env, "cwd": self.folder} | options
        server = self.stack.enter_context(running(command, self.folder / f"{name}.log", **options))
        self.started.append(server)
        check = [self.place(word, port) for word in service["healthcheck"]["test"][1:]]
        return lambda: until(
            lambda: subprocess.run(check, env=env, capture_output=True).returncode == 0, server, 2
        )


@contextmanager
def database(service, port):
    """What the image's entry point does. Yields the command and options to start it with."""
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses root.
    role, password = (service["environment"][f"POSTGRES_{key}"] for key in ("USER", "PASSWORD"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.chown(folder, user.get("user", os.geteuid()))
        Path(folder, "password").write_text(password)
        postgres = Path(program("postgres"))
        initdb = [postgres.with_name("initdb"), "--no-sync", "-A", "scram-sha-256", "-U", role]
        options = {"cwd": folder, "check": True, "capture_output": True} | user
        subprocess.run([*initdb, "--pwfile=password", "data"], **options)
        create = f"CREATE DATABASE {role}".encode()
        subprocess.run([postgres, "--single", "-D", "data", "postgres"], input=create, **options)
        command = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder]
        yield command, {"cwd": folder} | user


@pytest.mark.slow
def test_the_services_own_commands_tell_a_story(tmp_path, tiny):
    choices = {"PHOTOS": "/pictures", "STORE": "s3://photale/store", "GENERATE_ON": "generate/gpu"}
    services = json.loads(configure(tmp_path, **choices, **PASSWORDS).stdout)["services"]
    make_album(tmp_path / "photos" / "beach", [1, 2])
    (tmp_path / "data").mkdir()
    shutil.copy(ROOT / "prefect.yaml", tmp_path)
    program("wget")
    with ExitStack() as stack:
        native = Native(services, tmp_path, stack)
        weed = [program("weed"), *map(native.place, services["s3"]["command"])]
        s3_healthy = native.start("s3", weed + weed_on_free_ports(int(native.ports["8333"])))
        command, user = stack.enter_context(database(services["postgres"], native.ports["5432"]))
        native.start("postgres", command, **user)()
        native.start("server")()
        native.run("deploy")
        for healthy in [native.start("worker"), native.start("gpu-worker"), s3_healthy]:
            healthy()

        run = "prefect deployment run pipeline/pool --watch -p settle=0 -p".split()
        native.run("worker", [*run, f"profile={tiny}"])
        told = native.run("worker", ["photale", "sql", "--csv", "SELECT album FROM stories"])
        assert told.split() == ["album", "beach"]

        web = requests.Session()
        web.trust_env, address = False, f"http://127.0.0.1:{native.ports['4200']}"
        assert web.post(f"{address}/api/flow_runs/filter").status_code == 401
        assert web.get(f"http://127.0.0.1:{native.ports['8333']}/photale").status_code == 403
        web.auth = ("photale", PASSWORDS["PHOTALE_PASSWORD"])
        assert "<html" in web.get(address).text
        runs = web.post(f"{address}/api/flow_runs/filter").json()
        pools = {r["id"]: r["work_pool_name"] for r in runs if r["state_type"] == "COMPLETED"}
        artifacts = web.post(f"{address}/api/artifacts/filter").json()
        assert {(pools[a["flow_run_id"]], a["key"]) for a in artifacts} == {
            ("photale", "photale-stages"),
            ("photale-gpu", "photale-stages"),
            ("photale-gpu", "photale-stories"),
        }
        assert addresses(*native.started) == {"127.0.0.1"}
