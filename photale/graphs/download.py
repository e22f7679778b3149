"""Download a large file over a connection that may break, resuming within and between runs."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

import requests
import urllib3
from filelock import FileLock
from tqdm import tqdm

from photale.errors import PhotaleError, UsageError

PAUSES = (1.0, 2.0, 4.0, 8.0, 16.0)  # seconds before each retry; progress starts them over
TIMEOUT = 60
PASSING_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504})


class RefusedError(PhotaleError):
    """The server has answered that it will not give this file."""


class _PassingError(Exception):
    """A fault that another attempt may not meet."""


def is_url(origin: str) -> bool:
    return origin.lower().startswith(("http://", "https://"))


def without_secrets(url: str) -> str:
    """An address that is safe to print and store: no password, no signed query."""
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise UsageError("the graph's URL is malformed") from error
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", ""))


@contextmanager
def downloaded(url: str, folder: Path) -> Iterator[Path]:
    """The file at `url`. It is deleted once it has been used, and kept if the run is cut short."""
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / hashlib.sha256(url.encode()).hexdigest()[:16]
    with FileLock(file.with_suffix(".lock")):
        _download(url, file)
        try:
            yield file
        except PhotaleError:  # It is unusable, so the next run must fetch it afresh.
            _discard(file)
            raise
        _discard(file)


def _download(url: str, file: Path) -> None:
    address = without_secrets(url)
    pauses, furthest = iter(PAUSES), _size(file)
    with tqdm(desc=address.rpartition("/")[2], unit="B", unit_scale=True, disable=None) as bar:
        while True:
            try:
                return _attempt(url, file, bar)
            except _PassingError as error:
                cause = str(error)
            except requests.exceptions.SSLError as error:
                raise PhotaleError(f"cannot download {address}: TLS failed") from error
            except (requests.ConnectionError, requests.Timeout):
                cause = "the server cannot be reached"
            except urllib3.exceptions.HTTPError:
                cause = "the connection broke"
            except requests.RequestException as error:
                raise PhotaleError(f"cannot download {address}: {type(error).__name__}") from error
            if _size(file) > furthest:
                pauses, furthest = iter(PAUSES), _size(file)
            if (pause := next(pauses, None)) is None:
                raise PhotaleError(f"cannot download {address}: {cause}; run again to resume")
            time.sleep(pause)


def _attempt(url: str, file: Path, bar: tqdm) -> None:
    """Fetch what `file` still lacks."""
    record = file.with_suffix(".json")
    have = _size(file) if _size(record) else 0
    known = json.loads(record.read_bytes()) if have else {}
    headers = {"Accept-Encoding": "identity"}  # Ranges count the bytes as they are sent.
    if have:
        headers["Range"] = f"bytes={have}-"
        if known["validator"]:  # A file that has changed since is then sent whole.
            headers["If-Range"] = known["validator"]

    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        status, span = response.status_code, response.headers.get("Content-Range", "")
        answer = f"HTTP {status} {response.reason}"
        if status in PASSING_STATUSES:
            raise _PassingError(answer)
        if have and status in (206, 416):
            if status == 416 and span == f"bytes */{have}":
                return
            if not (
                span.startswith(f"bytes {have}-")
                and known["size"] in (None, _total(response))
                and _validator(response) in (None, known["validator"])
            ):
                _discard(file)
                raise _PassingError("the file changed on the server")
        elif status == 200:
            _discard(file)
            have = 0
            record.write_text(
                json.dumps({"validator": _validator(response), "size": _total(response)})
            )
        else:
            raise RefusedError(f"cannot download {without_secrets(url)}: {answer}")

        bar.reset(total := _total(response))
        bar.update(have)
        with file.open("ab") as output:
            for chunk in response.raw.stream(1 << 16, decode_content=False):
                bar.update(output.write(chunk))
    if total and _size(file) < total:
        raise _PassingError("the connection broke")


def _validator(response: requests.Response) -> str | None:
    tag = response.headers.get("ETag", "W/")  # If-Range may not carry a weak tag.
    return response.headers.get("Last-Modified") if tag.startswith("W/") else tag


def _total(response: requests.Response) -> int | None:
    header = "Content-Length" if response.status_code == 200 else "Content-Range"
    size = response.headers.get(header, "").rpartition("/")[2]
    return int(size) if size.isdigit() else None


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _discard(file: Path) -> None:
    file.unlink(missing_ok=True)
    file.with_suffix(".json").unlink(missing_ok=True)
