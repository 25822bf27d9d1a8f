"""A PNG or JPEG file as a page."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rlgauge.figures.page import Box, Page, Picture, Pixels
from rlgauge.model.errors import InputError

MOST_PIXELS = 40_000_000


def _open(content: bytes, path: Path) -> Image.Image:
    limit = f"more than the limit of {MOST_PIXELS:,} pixels"
    remedy = "Crop it to the figure, or scale it down."
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP"))
            if opened.width * opened.height > MOST_PIXELS:
                cause = f"this image is {opened.width:,} by {opened.height:,}, {limit}"
                raise InputError(cause, remedy, path)
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return image.convert("RGBA")
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"this image has {limit}", remedy, path) from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = "this is not a PDF, SVG, PNG or JPEG file, or it is damaged"
        raise InputError(cause, "Download or export it again.", path) from error


def decode_image(content: bytes, path: Path) -> Pixels:
    """RGBA pixels, after checking the size."""
    return np.array(_open(content, path))


def load_image(path: Path) -> Page:
    """A page that is one bitmap; transparent parts are white."""
    with _open(path.read_bytes(), path) as layered:
        image = Image.new("RGB", layered.size, "white")
        image.paste(layered, mask=layered)
    whole = Box(0, 0, *image.size)

    def render(box: Box, density: float) -> Pixels:
        size = (max(1, round(box.width * density)), max(1, round(box.height * density)))
        return np.array(image.resize(size, Image.Resampling.LANCZOS, box))

    return Page(whole, render, "pixels", pictures=[Picture(whole, 1.0)])
