import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import Base

from photale.library.images import BadPhotoError, decode, open_image, upright_size

COLOURS = np.random.default_rng(0).integers(0, 256, (2, 3, 3), np.uint8)
UPRIGHT = Image.fromarray(COLOURS).resize((96, 64), Image.Resampling.NEAREST)


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def distance(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_every_orientation_is_applied_once(format):
    for orientation in range(1, 9):
        # Store the pixels so that Pillow's own reading of the tag makes them upright.
        stored = UPRIGHT.copy()
        stored.getexif()[Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
        stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(stored)))
        exif = Image.Exif()
        exif[Base.Orientation] = orientation
        data = saved(stored, format, exif=exif.tobytes())
        assert upright_size(open_image(data)) == UPRIGHT.size
        assert distance(decode(data, 224), UPRIGHT) < 10


@pytest.mark.parametrize(
    ("mode", "format"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("RGBA", "WEBP"), ("LAB", "TIFF")],
)
def test_other_colour_modes_keep_their_colours(mode, format):
    image = UPRIGHT.convert(mode, palette=Image.Palette.ADAPTIVE)
    assert distance(decode(saved(image, format), 224), UPRIGHT) < 8


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bit_grey_does_not_turn_white(format):
    grey = UPRIGHT.convert("L")
    deep = Image.fromarray(np.asarray(grey, np.uint16) * 257)
    assert distance(decode(saved(deep, format), 224), grey.convert("RGB")) == 0


def test_what_is_transparent_is_white():
    hidden = Image.new("RGBA", (8, 8), (255, 0, 0, 0))
    assert decode(saved(hidden, "PNG"), 224).getpixel((0, 0)) == (255, 255, 255)


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "BGR!".encode("utf-16-be"))
    bgr = np.asarray(UPRIGHT)[..., ::-1]
    assert distance(decode(saved(UPRIGHT, "PNG", icc_profile=swapped), 224), bgr) < 1
    assert distance(decode(saved(UPRIGHT, "PNG", icc_profile=b"nonsense"), 224), UPRIGHT) == 0


def test_an_ordinary_jpeg_is_decoded_small_and_otherwise_untouched():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = saved(UPRIGHT.resize((3000, 2000)), "JPEG", icc_profile=srgb)
    plain = Image.open(io.BytesIO(data))
    plain.draft("RGB", (224, 224))
    assert plain.size == (375, 250) and distance(decode(data, 224), plain) == 0


def test_a_large_heic_is_read_from_its_thumbnail():
    data = saved(UPRIGHT.resize((390, 260)), "HEIF", thumbnails=[96])
    assert distance(decode(data, 64), UPRIGHT) < 15


def test_a_jpeg_may_lack_its_last_bytes_but_not_most_of_them():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8))
    data = saved(noise, "JPEG")
    assert distance(decode(data[:-200], 224), decode(data, 224)) < 1
    with pytest.raises(BadPhotoError, match="cut short"):
        decode(data[: len(data) // 4], 224)
    with pytest.raises(BadPhotoError, match="cannot be decoded"):
        decode(saved(noise, "PNG")[:9000], 224)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_the_pixel_limit_admits_200_megapixels_and_refuses_more_from_the_header():
    def claiming(side):
        data = saved(UPRIGHT, "PNG")
        header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
        return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]

    assert open_image(claiming(14_200)).width == 14_200
    for side in (16_000, 100_000):
        with pytest.raises(BadPhotoError, match="250 megapixels"):
            decode(claiming(side), 224)


def test_real_camera_files_come_out_upright(public_data):
    upright, *turned = sorted((public_data / "camera" / "orientation").iterdir())
    reference = decode(upright.read_bytes(), 56).resize((16, 12))
    for path in turned:
        assert distance(decode(path.read_bytes(), 56).resize((16, 12)), reference) < 12
