import os
import uuid

import pytest
from services import (
    addresses,
    free_ports,
    program,
    running,
    s3_environment,
    until,
    weed_on_free_ports,
)

from photale.storage.files import locate, write_file


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    folder, (port,) = tmp_path_factory.mktemp("s3"), free_ports(1)
    command = [program("weed"), "server", f"-dir={folder}", "-ip=127.0.0.1", "-s3"]
    command += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", *weed_on_free_ports(port)]
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in s3_environment(port).items():
            patch.setenv(name, value)
        with running(command, folder / "log") as server, locate("s3://photale").client() as s3:
            until(lambda: "Seaweed S3 API Server" in server.log.read_text(), server)
            s3.mkdir("photale")
            write_file(locate("s3://photale/ready"), b"ready")
            yield server
            assert addresses(server) == {"127.0.0.1"}


@pytest.fixture
def bucket(s3_server):
    """A folder of the test's own on a real S3 server, with a name that is awkward for globs."""
    return locate(f"s3://photale/{uuid.uuid4().hex[:8]} [Ann's]")
