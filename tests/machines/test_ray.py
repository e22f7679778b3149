"""The same tasks on a real Ray cluster of two nodes, on loopback."""

import socket
import tempfile

import psutil
import pytest
from fault_trials import check_rows, results
from photos import make_album
from services import addresses
from stages import run_stages

import photale
from photale.models import siglip, writer
from photale.models.hub import cache_folder
from photale.tasks import STAGES, runner


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    """Ray reads this as it is imported. Otherwise it finds and listens on the outward address."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def cluster(on_loopback, tmp_path, monkeypatch):
    """A head that claims to have a GPU, and a node without one."""
    import ray
    from ray.cluster_utils import Cluster

    assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER
    # Even with statistics off, this process asks cloud metadata addresses and reports to ray.io.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    for wait in ("raylet_start_wait_time_s", "worker_register_timeout_seconds"):
        monkeypatch.setenv(f"RAY_{wait}", "300")  # On a busy machine.
    monkeypatch.setenv("RAY_num_workers_soft_limit", "4")  # Ray keeps one idle worker for each CPU.
    monkeypatch.setenv("RAY_worker_niceness", "0")
    monkeypatch.setenv("PHOTALE_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(tmp_path))  # Ray keeps a token there.
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 80 << 20}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # For sockets' paths.
        monkeypatch.setenv("RAY_TMPDIR", short)
        nodes = Cluster()
        try:
            nodes.add_node(**node, num_gpus=1, include_dashboard=False, no_monitor=True)
            nodes.add_node(**node, num_gpus=0)
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()


@pytest.mark.slow
def test_a_cluster_tells_the_same_stories_even_if_a_node_dies(cluster, tmp_path, tiny, monkeypatch):
    import ray

    library, here, there = tmp_path / "photos", tmp_path / "here", tmp_path / "there"
    for album in range(6):
        make_album(library / f"day-{album}", [2 * album, 2 * album + 1])
    run_stages(library, profile=tiny, store=here)
    for name in ("extract", "generate"):
        monkeypatch.setattr(STAGES[name], "batch_size", 2)
    before = [load.cache_info() for load in (siglip.load_encoder, writer.load_writer)]

    photale.tell(library, store=there, profile=tiny, settings={"ray": cluster.address})
    assert results(there) == results(here)
    assert addresses(psutil.Process()) == {"127.0.0.1"}
    assert [load.cache_info() for load in (siglip.load_encoder, writer.load_writer)] == before

    # All six batches of photos and three of albums went to the GPU's one worker.
    @ray.remote(num_gpus=1, max_calls=0)
    def loads():
        return [load.cache_info()[:2] for load in (siglip.load_encoder, writer.load_writer)]

    assert ray.get(loads.remote()) == [(5, 1), (2, 1)]

    (victim,), commit = cluster.worker_nodes, runner.commit
    raylet = psutil.Process(victim.all_processes["raylet"][0].process.pid)

    def commit_and_kill(*arguments):
        busy = [each for each in raylet.children() if "ray::compute_batch" in each.cmdline()[0]]
        if busy:
            for process in [raylet, *raylet.children(recursive=True)]:
                process.kill()
            monkeypatch.setattr(runner, "commit", commit)
        commit(*arguments)

    run_stages(profile=tiny, store=here, stages=["generate"], settings={"seed": 1})
    monkeypatch.setattr(STAGES["generate"], "batch_size", 1)
    monkeypatch.setattr(runner, "commit", commit_and_kill)
    photale.rerun("generate", store=there, profile=tiny, settings={"seed": 1, "device": "cpu"})
    assert runner.commit is commit, "the node was never caught in the middle of a batch"
    assert results(there) == results(here)
    check_rows(there)


def test_a_batch_asks_for_a_gpu_or_for_a_whole_node():
    from photale.flows.cluster import share_out

    nodes = [{"memory": 1}, {"CPU": 4}, {"CPU": 8, "GPU": 2}]
    assert share_out(nodes, "auto") == ({"num_gpus": 1, "max_calls": 0}, 2)
    assert share_out(nodes, "cpu") == ({"num_cpus": 4}, 3)
    assert share_out(nodes[:2], "auto") == ({"num_cpus": 4}, 1)
    with pytest.raises(photale.PhotaleError, match="has no GPU"):
        share_out(nodes[:2], "cuda")


def test_a_cluster_that_is_not_there_gets_one_line(cli, tmp_path, tiny):
    tell = ["tell", make_album(tmp_path / "album", [1]), "--profile", tiny, "--set"]
    code, _, err = cli(*tell, "ray=yes")
    assert code == 2 and "bad value 'yes' for ray" in err
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        code, _, err = cli(*tell, f"ray=127.0.0.1:{deaf.getsockname()[1]}")
    assert (code, err.count("\n")) == (1, 1) and "cannot reach Ray" in err
