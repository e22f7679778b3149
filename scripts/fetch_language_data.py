"""Fetch the language data that training needs, as conda-forge packages it. No conda is needed.

python scripts/fetch_language_data.py spacy            into the environment of that python
python scripts/fetch_language_data.py framenet FILE    FrameNet 1.7's luIndex.xml
"""

import argparse
import hashlib
import importlib.metadata
import shutil
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pyarrow as pa
import requests
from tqdm import tqdm

CHANNEL = "https://conda.anaconda.org/conda-forge"
SPACY_MODEL = (
    "noarch/spacy-model-en_core_web_sm-3.8.0-pyhd8ed1ab_0.conda",
    "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
)
# Data only, so this build serves every platform.
NLTK_DATA = (
    "linux-64/nltk_data-2022.05.27-ha770c72_0.tar.bz2",
    "d29646b53ef23631c7ce77058ef4523531b31b307e960c5225a4af2c0690ef3e",
)
FRAMENET_INDEX = "lib/nltk_data/corpora/framenet_v17/luIndex.xml"


def download(package: str, sha256: str, folder: Path) -> Path:
    path, digest = folder / Path(package).name, hashlib.sha256()
    with requests.get(f"{CHANNEL}/{package}", stream=True, timeout=60) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        progress = tqdm(desc=path.name, total=size, unit="B", unit_scale=True, disable=None)
        with progress, path.open("wb") as file:
            for chunk in response.iter_content(1 << 20):
                digest.update(chunk)
                progress.update(file.write(chunk))
    if digest.hexdigest() != sha256:
        sys.exit(f"{path.name} does not have the expected checksum; nothing was installed")
    return path


def install_spacy_model() -> None:
    if any(importlib.metadata.distributions(name="en_core_web_sm")):
        return
    with tempfile.TemporaryDirectory() as scratch:
        # A .conda file is a zip that holds the package's files as pkg-*.tar.zst.
        with zipfile.ZipFile(download(*SPACY_MODEL, Path(scratch))) as package:
            (payload,) = (name for name in package.namelist() if name.startswith("pkg-"))
            files = pa.input_stream(pa.py_buffer(package.read(payload)), compression="zstd")
        with tarfile.open(fileobj=files, mode="r|") as archive:
            # Filters came with Python 3.11.4; before that, the checksum vouches for the names.
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(scratch)
        # The .dist-info folder sorts last, so an interrupted copy does not count as installed.
        for folder in sorted(Path(scratch, "site-packages").iterdir()):
            shutil.copytree(
                folder, Path(sysconfig.get_path("purelib"), folder.name), dirs_exist_ok=True
            )


def fetch_framenet_index(target: Path) -> None:
    if target.exists():
        return
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(download(*NLTK_DATA, Path(scratch)), "r:bz2") as archive,
    ):
        member = next(member for member in archive if member.name == FRAMENET_INDEX)
        index = archive.extractfile(member).read()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="data", required=True)
    commands.add_parser("spacy", help="install spaCy's small English model (13 MB)")
    framenet = commands.add_parser("framenet", help="save FrameNet's index (downloads 496 MB)")
    framenet.add_argument("file", type=Path)
    args = parser.parse_args()
    try:
        if args.data == "spacy":
            install_spacy_model()
        else:
            fetch_framenet_index(args.file)
    except OSError as error:
        sys.exit(f"cannot fetch the {args.data} data: {error}")


if __name__ == "__main__":
    main()
