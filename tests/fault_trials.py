"""Disturb a run, and check that nothing is lost. tests/faults runs a few, and a benchmark many.

After each fault the store must open, show no partial or doubled rows, and end, after one more
run, with the results of a run that was left alone. Runs fork from a process that has done the
imports, and skip Prefect, which holds none of the store's state.
"""

import errno
import itertools
import multiprocessing
import os
import shutil
import signal
import sys
import time
from pathlib import Path

from photos import make_album, make_photo
from stages import run_stages

import photale
from photale.errors import PhotaleError
from photale.storage import compaction
from photale.storage.repair import DIGEST_LENGTH, RESULTS
from photale.storage.store import Store
from photale.storybook.build import build_book
from photale.tasks import STAGES

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    "photale.api.compute photale.models.siglip_onnx photale.models.llama_onnx onnxruntime kenlm"
    " pandas pyarrow.dataset".split()
)
VIEWS = "photos features albums terms visible paths rankings stories sentences".split()
TITLE = "In my own words"


def check_rows(store):
    """What a reader sees now is whole. A run may have been stopped before it made the store."""
    if not Store(store).exists():
        return
    holders = " UNION ALL ".join(f"SELECT DISTINCT key FROM parts.{table}" for table in RESULTS)
    faults = [
        "SELECT item FROM heads GROUP BY profile, stage, item HAVING count(*) > 1",
        f"""SELECT item FROM heads LEFT JOIN ({holders}) h USING (key) GROUP BY item, key, digest
            HAVING count(h.key) <> length(digest) // {DIGEST_LENGTH}""",
        *(f"SELECT r.key FROM parts.{t} r GROUP BY r.key, r HAVING count(*) > 1" for t in RESULTS),
    ]
    with Store(store).connect() as db:
        assert db.sql(" UNION ALL ".join(f"({query})" for query in faults)).fetchall() == []


def results(store, ignoring=("run_id",)):
    with Store(store).connect() as db:
        columns = f"COLUMNS(lambda name: name NOT IN {list(ignoring)})"
        return {v: db.sql(f"SELECT {columns} FROM {v} ORDER BY ALL").fetchall() for v in VIEWS}


def _tell(library, profile, store, log, fault, at_write):
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Several commits to a stage, and merges all along, as in a large library.
    STAGES["extract"].batch_size, compaction.CROWD = 3, 3
    writes, fsync = itertools.count(1), os.fsync

    def failing_fsync(file):
        if next(writes) >= at_write:
            if fault == "full":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            signal.raise_signal(fault)
        fsync(file)

    if fault:
        os.fsync = failing_fsync
    try:
        with Store(store).lock():
            run_stages(library, profile=profile, store=store)
            build_book(Store(store), Path(profile).stem)
    except (PhotaleError, OSError) as error:  # As the command line does.
        sys.exit(f"photale: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


class Trials:
    """A store with a correction, and a library that has since gained, lost and renamed photos."""

    def __init__(self, folder, profile):
        self.folder, self.profile, self.library = folder, profile, folder / "library"
        self.numbers = itertools.count()
        make_album(self.library / "beach", [1, 2, 3])
        make_album(self.library / "park", [4, 5, 6])
        self.before = folder / "before"
        self.finish(self.before)
        photale.edit("beach", title=TITLE, store=self.before, profile=profile)
        (self.library / "beach").rename(self.library / "seaside")
        (self.library / "park" / "1.jpg").unlink()
        make_photo(self.library / "park" / "4.jpg", 7)
        make_album(self.library / "zoo", [8, 9, 10])

        self.after, started = self.copy(), time.monotonic()
        self.finish(self.after)
        self.seconds = time.monotonic() - started
        self.expected = results(self.after)
        assert sorted(story[1] for story in self.expected["stories"]) == ["park", "seaside", "zoo"]
        assert TITLE in [story[2] for story in self.expected["stories"]]

    def copy(self, store=None, folder=None):
        target = (folder or self.folder) / f"store-{next(self.numbers)}"
        return Path(shutil.copytree(store or self.before, target))

    def start(self, store, fault=None, at_write=0):
        """`fault` is a signal or "full", and strikes at the run's `at_write`th fsync."""
        log = self.folder / f"log-{next(self.numbers)}"
        log.touch()
        arguments = (self.library, self.profile, store, log, fault, at_write)
        run = FORKS.Process(target=_tell, args=arguments, daemon=True)
        run.start()
        run.log = log
        return run

    def finish(self, store):
        """Run to the end, and give what the run said."""
        run = self.start(store)
        run.join()
        assert run.exitcode == 0, run.log.read_text()
        return run.log.read_text()

    def recover(self, store):
        check_rows(store)
        self.finish(store)
        assert results(store) == self.expected

    def strike(self, fault, at_write):
        """Gives the struck run."""
        run = self.start(store := self.copy(), fault, at_write)
        run.join()
        self.recover(store)
        return run

    def kill(self, share):
        """`kill -9` after this share of a run's time. False if the run had ended by then."""
        run, started = self.start(store := self.copy()), time.monotonic()
        run.join(share * self.seconds)
        run.kill()
        run.join()
        if run.exitcode:
            assert run.exitcode == -signal.SIGKILL, run.log.read_text()
            self.recover(store)
        else:  # Runs have become quicker, so more kills would come too late.
            self.seconds = time.monotonic() - started
        return bool(run.exitcode)

    def crowd(self):
        """Two runs and `compact` at once, under a reader. Gives how many times it read."""
        store, reads = self.copy(), 0
        with Store(store).lock():
            runs = [self.start(store), self.start(store)]
            while not all("waiting for another writer" in run.log.read_text() for run in runs):
                assert all(run.is_alive() for run in runs)
                time.sleep(0.05)
        runs.append(FORKS.Process(target=photale.compact, kwargs={"store": store}))
        runs[-1].start()
        for run in runs:
            while run.is_alive():
                check_rows(store)
                reads += 1
                run.join(0.2)
        assert [run.exitcode for run in runs] == [0, 0, 0]
        assert results(store) == self.expected
        return reads

    def lose(self, part, damage):
        """`damage` one file of a finished store."""
        store = self.copy(self.after)
        damage(store / part)
        assert part in self.finish(store)
        check_rows(store)
        # An album's id is inherited from its past, which may be what was lost.
        ignoring = ("run_id", "album_id")
        assert results(store, ignoring) == results(self.after, ignoring)


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 3] ^= 4
    file.write_bytes(data)


def cut_short(file):
    os.truncate(file, file.stat().st_size // 2)
