"""A whole paper: its text page by page, its figures, and the recipe that corrects them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from rlgauge.figures.digitized import DigitizedPage, DigitizedPanel
from rlgauge.figures.pipeline import read_panels
from rlgauge.figures.prose import plain_text
from rlgauge.figures.recipe import RECIPE_VERSION, Number, Recipe, toml_lines, validated, versioned
from rlgauge.model.diagnostics import Diagnostic, serious
from rlgauge.model.errors import InputError, MissingExtraError, require_extra, unreadable
from rlgauge.model.text import printable
from rlgauge.storage.files import sha256_of

MOST_PAGES = 200
_EXAMPLES: dict[str, dict[str, Any]] = {
    "x_ticks": {"x_ticks": [[80, 0], [420, "1M"]]},
    "y_ticks": {"y_ticks": [[300, 0], [40, 6000]]},
    "x_multiplier": {"x_multiplier": "1M"},
    "y_multiplier": {"y_multiplier": 1000},
    "x_scale": {"x_scale": "linear"},
    "y_scale": {"y_scale": "linear"},
    "series": {"series": {"NAME": "#1f77b4"}},
    "exclude": {"exclude": ["NAME"]},
}


class PaperRecipe(BaseModel):
    """What is asked of a paper, and a figure's recipe for each page that needs one."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    version: int = RECIPE_VERSION
    paper: str | None = None
    sha256: str | None = None
    claim: Annotated[Number, Field(gt=0)] | None = None
    algorithm: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    page: tuple[Recipe, ...] = ()

    def for_page(self, number: int) -> Recipe:
        return next((own for own in self.page if own.page == number), Recipe(page=number))

    def to_toml(self, readings: Sequence[tuple[int, Sequence[DigitizedPanel]]]) -> str:
        """The file's text, with the lines that each doubtful panel needs as comments."""
        top = self.model_dump(exclude_defaults=True, exclude={"version", "page"})
        lines = [f"version = {RECIPE_VERSION}", *toml_lines(top)]
        found = dict(readings)
        for number in sorted({*found, *(own.page or 0 for own in self.page)}):
            shared, entries = self.for_page(number).corrections()
            lines += ["", "[[page]]", *shared]
            for entry in entries:
                lines += ["", "[[page.panel]]", *entry]
            for panel in found.get(number, ()):
                lines += _suggestions(panel)
        return "\n".join(lines) + "\n"


def _suggestions(panel: DigitizedPanel) -> list[str]:
    said = [f"not read, since {panel.refusal}"] * bool(panel.refusal)
    said += [line for key in panel.keys for line in toml_lines(_EXAMPLES.get(key, {}))]
    for series in panel.withheld:
        said += [series.failure.text if series.failure else "", *series.mends]
    said = said or toml_lines({"rename": {series.name: "NAME" for series in panel.series[:1]}})
    heading, *comments = (f"# {' '.join(printable(text).split())}" for text in (panel.name, *said))
    return ["", "[[page.panel]]", f"at = {panel.number}  {heading}", *comments]


def load_paper_recipe(path: Path) -> PaperRecipe:
    """Read a paper's recipe."""
    fields = versioned(path)
    if "figure" in fields:
        raise InputError("this is a figure's recipe", "Give it to rlgauge digitize.", path)
    recipe = validated(PaperRecipe, fields, path)
    numbers = [own.page for own in recipe.page]
    if None in numbers or len(set(numbers)) < len(numbers):
        cause = "each [[page]] needs a page number of its own"
        raise InputError(cause, "Write it as: page = 7", path)
    return recipe


@dataclass(eq=False)
class Paper:
    """An open PDF.

    Attributes:
        texts: The text of each page, as the file gives it.
        diagnostics: Pages that could not be read, once `readings` has been through them.
    """

    path: Path
    sha256: str
    document: Any
    texts: list[str]
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def title(self) -> str:
        """Its first lines, which hold the title, and maybe a heading of the venue."""
        return plain_text(" ".join(self.texts[0].splitlines()[:3]))

    def readings(
        self, recipe: PaperRecipe, report: Callable[[int, int], None]
    ) -> Iterator[tuple[int, DigitizedPage]]:
        """Each page that has a plot, one at a time, since a page's paths take much memory."""
        from rlgauge.figures.formats.pdf import has_drawing, read_page

        corrected = {own.page for own in recipe.page if own != Recipe(page=own.page)}
        if beyond := [own.page for own in recipe.page if (own.page or 0) > len(self.texts)]:
            cause = f"the recipe corrects page {beyond[0]}, but the last is {len(self.texts)}"
            raise InputError(cause, "Pages count from 1.", self.path)
        for number in range(1, len(self.texts) + 1):
            report(number - 1, len(self.texts))
            try:
                if number not in corrected and not has_drawing(self.document[number - 1]):
                    continue
                page = read_page(self.document, number, self.path)
                reading = read_panels(self.path, page, self.sha256, recipe.for_page(number))
            except MissingExtraError:
                raise
            except Exception as error:  # one page, however odd, must not cost the others
                is_input = isinstance(error, InputError)
                cause = error.cause if isinstance(error, InputError) else repr(error)
                if is_input and number in corrected:
                    remedy = getattr(error, "remedy", "")
                    raise InputError(cause, remedy, f"the recipe of page {number}") from error
                said = serious("page-unread", f"could not be read: {cause}")
                self.diagnostics.append(said.about(f"page {number}"))
                continue
            if reading.panels:
                yield number, reading


def open_paper(path: Path, recipe: PaperRecipe) -> Paper:
    """Open a PDF and take its text, or say why it cannot be reviewed."""
    require_extra("figures", "reviewing a paper", "pypdfium2", "cv2")
    from pypdfium2 import PdfDocument

    from rlgauge.figures.formats.pdf import is_scanned, pdf_errors, text_of

    try:
        content = path.read_bytes()
    except OSError as error:
        raise unreadable(error, path) from error
    if b"%PDF-" not in content[:1024]:
        remedy = "Give the paper's PDF. For one picture, use rlgauge digitize."
        raise InputError("this is not a PDF", remedy, path)
    sha256 = sha256_of(path)
    if recipe.sha256 not in (None, sha256):
        remedy = "Use the file it was made for, or delete its sha256 line and check the overlays."
        raise InputError("this is not the file that the recipe was made for", remedy, path)
    with pdf_errors(path):
        document = PdfDocument(content)
        if len(document) > MOST_PAGES:
            cause = f"this PDF has {len(document):,} pages, more than the limit of {MOST_PAGES}"
            remedy = "Cut the paper out, for example with: qpdf IN.pdf --pages . 1-30 -- OUT.pdf"
            raise InputError(cause, remedy, path)
        texts = [text_of(document, index) for index in range(len(document))]
        if all(is_scanned(document[index]) for index in range(min(len(document), 3))):
            remedy = "Get the publisher's PDF, or crop a figure and give it to rlgauge digitize."
            raise InputError("this PDF is a scan: its pages are pictures", remedy, path)
    return Paper(path, sha256, document, texts)
