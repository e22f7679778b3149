"""A small library, told once, of which each test gets its own copy of the store."""

import shutil

import pytest
from photos import make_album, make_photo
from PIL import Image
from PIL.ExifTags import GPS, IFD
from stages import run_stages

import photale

_libraries = []


def rows(query, *parameters):
    return [tuple(row.values()) for row in photale.sql(query, *parameters).to_pylist()]


@pytest.fixture
def library(tiny, store, tmp_path_factory):
    """`beach` is dated and placed; `park` has more photos than are told, and one of `beach`'s."""
    if not _libraries:
        folder = tmp_path_factory.mktemp("told") / "private-pictures"
        for number in (1, 2):
            _locate(
                make_photo(
                    folder / "beach" / f"{number}.jpg", number, f"2021:07:04 1{number}:00:00"
                )
            )
        make_photo(folder / "beach" / "3.jpg", 3)
        make_album(folder / "park", [4, 5, 6, 7, 8, 9])
        shutil.copy(folder / "beach" / "3.jpg", folder / "park" / "7.jpg")
        (folder / "beach" / "ruined.jpg").write_bytes(b"no photo")
        settings = {"max_photos": 4, "handful": 4}
        run_stages(
            *sorted(folder.iterdir()),
            profile=tiny,
            settings=settings,
            store=folder.parent / "store",
        )
        shutil.copytree(folder, folder.parent / "spare")
        _libraries.append(folder)
    (folder,) = _libraries
    shutil.copytree(folder.parent / "store", store)
    yield folder
    for made in set(folder.parent.iterdir()) - {folder.parent / "store", folder.parent / "spare"}:
        shutil.rmtree(made)
    shutil.copytree(folder.parent / "spare", folder)


def _locate(path):
    with Image.open(path) as image:
        exif = image.getexif()
        exif.get_ifd(IFD.Exif)
        exif.get_ifd(IFD.GPSInfo).update(
            {
                GPS.GPSLatitudeRef: "N",
                GPS.GPSLatitude: (43.0, 28.0, 2.0),
                GPS.GPSLongitudeRef: "E",
                GPS.GPSLongitude: (11.0, 53.0, 6.0),
            }
        )
        image.copy().save(path, exif=exif, comment="a private note")
