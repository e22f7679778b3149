"""Open and decode photo files."""

import hashlib
import io
import warnings
from pathlib import Path

from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base
from pillow_heif import register_heif_opener

from photale.library.colour import to_srgb

SUFFIXES = frozenset(".jpg .jpeg .jpe .jfif .png .heic .heif .hif .avif .webp .tif .tiff".split())
FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF")
#: Above the largest phone sensors, which have 200 million.
MAX_PIXELS = 250_000_000

_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_TOO_LARGE = f"the image is past the limit of {MAX_PIXELS // 10**6} megapixels"
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

register_heif_opener(depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit would refuse those phones.
# Its warnings of odd EXIF name no file, and a photo that cannot be used is reported anyway.
warnings.filterwarnings("ignore", module=r"PIL\.")


class BadPhotoError(Exception):
    """The bytes are no usable photo, and reading them again will not help."""


def photo_id(source: bytes | Path) -> str:
    with _stream(source) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _stream(source: bytes | Path) -> io.BytesIO | io.BufferedReader:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def starts_like_a_photo(start: bytes) -> bool:
    """Whether a file's first 16 bytes are those of one of the formats."""
    Image.init()
    accepts = (Image.OPEN[name][1] for name in FORMATS)
    return any(accept and accept(start) is True for accept in accepts)


def open_image(source: bytes | Path) -> Image.Image:
    """Read a photo's header and leave its pixels alone."""
    if not (len(source) if isinstance(source, bytes) else source.stat().st_size):
        raise BadPhotoError("the file is empty")
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else source
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError as error:
        raise BadPhotoError("not an image in a known format") from error
    except Image.DecompressionBombError as error:
        raise BadPhotoError(_TOO_LARGE) from error
    except Exception as error:  # Each of Pillow's decoders has errors of its own.
        if getattr(error, "errno", None):  # The disk's fault, not the file's.
            raise
        raise BadPhotoError(str(error)) from error
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise BadPhotoError(_TOO_LARGE)
    return image


def read_exif(image: Image.Image) -> Image.Exif:
    """Empty if it is broken, which is no reason to lose the photo."""
    try:
        return Image.Image.getexif(image)  # PNG's own method decodes the pixels to look past them.
    except Exception:
        return Image.Exif()


def upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow gives a TIFF's size upright. A HEIC is turned by libheif, and its tag is reset.
    sideways = image.format != "TIFF" and read_exif(image).get(Base.Orientation) in (5, 6, 7, 8)
    return (image.height, image.width) if sideways else image.size


def decode(data: bytes, size: int) -> Image.Image:
    """The photo upright in sRGB, as small as the format allows while `size` on each side."""
    # Given an end marker, libjpeg decodes what there is of a file that was cut short.
    unfinished = data.startswith(_JPEG_START) and not data.endswith(_JPEG_END)
    image = open_image(data + _JPEG_END if unfinished else data)
    try:
        image.draft("RGB", (size, size))  # JPEG decodes at down to 1/8; HEIC, its own thumbnail.
        image.load()
        turn = _TURNS.get(read_exif(image).get(Base.Orientation, 1))
        factor = min(image.size) // (2 * size)
        if factor > 1 and image.mode == "RGB" and not data.startswith(_JPEG_START):
            image = image.reduce(factor)  # Colour and turning then cost next to nothing.
        image = to_srgb(image)
    except Exception as error:
        raise BadPhotoError(f"cannot be decoded: {error}") from error
    if unfinished and _mostly_missing(image):
        raise BadPhotoError("the file is cut short: most of the photo is missing")
    return image if turn is None else image.transpose(turn)


def _mostly_missing(image: Image.Image) -> bool:
    """libjpeg paints what it never got one flat grey."""
    lower_half = image.crop((0, image.height // 2, image.width, image.height))
    darkest, lightest = lower_half.convert("L").getextrema()
    return darkest == lightest and darkest in range(120, 150)
