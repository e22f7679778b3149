"""A store's lock in a bucket: an object that names its holder, who must keep renewing it.

Every write is conditional on the version just read, so of two claimants one wins. Ages are
measured by the server's clock alone.
"""

import threading
import time
import uuid
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from filelock import Timeout

from photale.errors import PhotaleError

if TYPE_CHECKING:
    from photale.storage.s3 import BucketPath

#: In seconds. A lease that has not been renewed for a term is anyone's to take.
TERM, RENEWAL, POLL = 60.0, 10.0, 1.0

FREE = "free"
#: S3's answers to the loser of a race.
_BEATEN = ("PreconditionFailed", "ConditionalRequestConflict")


class Lease:
    def __init__(self, path: "BucketPath") -> None:
        self.path, self.lock_counter, self._name = path, 0, ""
        self._threads, self._writing = threading.RLock(), threading.Lock()
        self._released = threading.Event()

    def acquire(self, *, blocking: bool = True) -> None:
        if not self._threads.acquire(blocking):
            raise Timeout(str(self.path))
        try:
            if not self.lock_counter:
                self._name = uuid.uuid4().hex
                while not self._hand_to(self._name, claiming=True):
                    if not blocking:
                        raise Timeout(str(self.path))
                    time.sleep(POLL)
                self._released = threading.Event()
                threading.Thread(target=self._renew, args=[self._released], daemon=True).start()
        except BaseException:
            self._threads.release()
            raise
        self.lock_counter += 1

    def release(self) -> None:
        self.lock_counter -= 1
        try:
            if not self.lock_counter:
                self._released.set()
                with suppress(OSError):  # It will run out by itself.
                    self._hand_to(FREE)
        finally:
            self._threads.release()

    def write(self, path: "BucketPath", data: bytes) -> None:
        """However long this process sleeps between the steps, it replaces no successor's file."""
        version = path.call("head_object")["ETag"] if path.exists() else None
        if not (self._hand_to(self._name) and _replace(path, data, version)):
            raise PhotaleError(
                f"another writer took over {self.path.parent} while this one was out of touch;"
                " the next run carries on from here"
            )

    def _renew(self, released: threading.Event) -> None:
        while not released.wait(RENEWAL):
            with suppress(OSError):  # The next try may get through, and `write` checks anyway.
                self._hand_to(self._name)

    def _hand_to(self, heir: str, claiming: bool = False) -> bool:
        """Write the lease if it is ours, or if we are `claiming` and nobody has it."""
        with self._writing:
            try:
                head = self.path.call("head_object")
            except FileNotFoundError:
                holder, version = FREE, None
            else:
                holder, version = head["Metadata"].get("holder", FREE), head["ETag"]
                now = parsedate_to_datetime(head["ResponseMetadata"]["HTTPHeaders"]["date"])
                if claiming and (now - head["LastModified"]).total_seconds() > TERM:
                    holder = FREE
            if holder != self._name and not (claiming and holder == FREE):
                return False
            # A version is a hash of the content, which must therefore be new each time.
            content = f"{heir} {uuid.uuid4().hex}\n".encode()
            return _replace(self.path, content, version, Metadata={"holder": heir})


def _replace(path: "BucketPath", data: bytes, version: str | None, **more: object) -> bool:
    condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
    try:
        path.call("put_object", Body=data, **condition, **more)
    except OSError as error:
        answer = getattr(error.__cause__, "response", None) or {}
        if answer.get("Error", {}).get("Code") not in _BEATEN:
            raise
        # The client repeats a request whose answer was lost, so it may have beaten itself.
        return path.read_bytes() == data
    return True
