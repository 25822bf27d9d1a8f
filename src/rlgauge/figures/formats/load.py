"""Open a figure's file, whatever its kind."""

from pathlib import Path

from rlgauge.figures.page import Page
from rlgauge.model.errors import InputError, require_extra, unreadable
from rlgauge.model.options import option


def load_page(path: Path, number: int | None) -> Page:
    """One page of a PDF, an SVG or a bitmap, told apart by content."""
    require_extra("figures", "reading a figure", "pypdfium2", "svgelements", "cv2")
    try:
        with path.open("rb") as file:
            start = file.read(1024)
    except OSError as error:
        raise unreadable(error, path) from error
    if not start:
        raise InputError("this file is empty", "Download or export it again.", path)
    bitmap = start.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8", b"RIFF"))
    if not bitmap and (b"%PDF-" in start or path.suffix.lower() == ".pdf"):
        from rlgauge.figures.formats.pdf import load_pdf

        return load_pdf(path, number)
    if number not in (None, 1):
        raise InputError(
            f"there is no page {number}: only a PDF has pages", f"Drop {option('page')}.", path
        )
    if not bitmap and (b"<svg" in start or path.suffix.lower() in (".svg", ".svgz")):
        from rlgauge.figures.formats.svg import load_svg

        return load_svg(path)
    from rlgauge.figures.formats.image import load_image

    return load_image(path)
