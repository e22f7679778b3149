"""Open and decode photo files."""

import hashlib
import io

from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

register_heif_opener()

SUFFIXES = {".jpg", ".jpeg", ".png", ".heic", ".heif", ".avif", ".webp", ".tif", ".tiff"}
FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF")


class BadPhotoError(Exception):
    """The bytes are no usable photo, and reading them again will not help."""


def photo_id(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def open_image(data: bytes) -> Image.Image:
    """Read a photo's header and leave its pixels alone."""
    if not data:
        raise BadPhotoError("the file is empty")
    try:
        return Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError as error:
        raise BadPhotoError("not an image in a known format") from error
    except Exception as error:  # Each of Pillow's decoders has errors of its own.
        raise BadPhotoError(str(error)) from error


def decode(data: bytes, size: int) -> Image.Image:
    """The photo upright in RGB, as small as the format allows while `size` on each side."""
    image = open_image(data)
    try:
        image.draft("RGB", (size, size))
        return ImageOps.exif_transpose(image).convert("RGB")
    except Exception as error:
        raise BadPhotoError(f"cannot be decoded: {error}") from error
