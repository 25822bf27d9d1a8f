"""`rlgauge.review`: check a paper's claim from its PDF alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from rlgauge.analysis.compare import Ratio
from rlgauge.analysis.review.contests import Contest, judged
from rlgauge.analysis.review.figures import Figure, figures_on
from rlgauge.analysis.review.findings import Findings, review_paper
from rlgauge.api.digitize import check_recipe_target, withheld_rows
from rlgauge.api.result import Result
from rlgauge.catalog.record import load_record
from rlgauge.figures.paper import PaperRecipe, load_paper_recipe, open_paper
from rlgauge.model.errors import InputError
from rlgauge.model.numbers import parse_number
from rlgauge.model.options import option, texts
from rlgauge.model.public_paths import relative_path
from rlgauge.storage.files import PathLike, check_suffix, check_target, sha256_of, write_atomically
from rlgauge.views.review import Pictures, pictures_of, review_document, review_page
from rlgauge.views.terminal import progress_bar


class SpeedUpRow(TypedDict):
    """One method over another, in one panel. At a `score`, or with None over all levels."""

    page: int
    figure: str | None
    task: str
    algorithm: str
    against: str
    x_label: str
    score: float | None
    ratio: float | None
    low: float | None
    high: float | None
    bound_low: float | None
    bound_high: float | None
    reverses: bool
    reverses_between: list[tuple[float, float]]


def _ratio(ratio: Ratio) -> dict[str, Any]:
    cells = asdict(ratio)
    return {"ratio": cells.pop("value"), **cells}


def _place(figure: Figure) -> dict[str, Any]:
    return {"page": figure.page, "figure": figure.number or None}


def _pair(contest: Contest) -> dict[str, Any]:
    names = {"algorithm": contest.speed_up.algorithm, "against": contest.speed_up.against}
    return {**_place(contest.figure), "task": contest.task, **names}


def _ratios(contest: Contest) -> list[tuple[float | None, Ratio]]:
    """From the highest score down, since claims are made there, and then over all levels."""
    levels = [(level.score, level.ratio) for level in reversed(contest.levels)]
    return [*levels, (None, contest.speed_up.ratio)]


def _rows(contest: Contest) -> Iterator[Any]:
    for score, ratio in _ratios(contest):
        yield {
            **_pair(contest),
            "x_label": contest.panel.labels[0],
            "score": score,
            **_ratio(ratio),
            "reverses": bool(contest.reversals or contest.speed_up.leads_at),
            "reverses_between": contest.reversals,
        }


def _claim_rows(contest: Contest, claim: float) -> Iterator[dict[str, Any]]:
    for score, ratio in _ratios(contest):
        outcome, sure = judged(ratio, claim)
        holds = None if outcome == "cannot tell" else outcome == "holds"
        yield {**_pair(contest), "score": score, **_ratio(ratio), "holds": holds, "sure": sure}


def _lists(findings: Findings) -> dict[str, list[dict[str, Any]]]:
    return {
        "figures": [
            {
                **_place(figure),
                "caption": figure.caption,
                "panels": list(map(figure.task_of, figure.scored)),
                "series": figure.methods,
                "withheld": withheld_rows(figure.scored),
                "refused": {p.name: p.refusal for p in figure.scored if p.refusal},
            }
            for figure in findings.figures
        ],
        "claim": [row for c in findings.claimed for row in _claim_rows(c, findings.claim or 1)],
        "baselines": [
            {
                **_place(check.figure),
                "task": check.task,
                "algorithm": check.name,
                "record": check.entry.id,
                "benchmark": check.entry.benchmark,
                "budget": check.budget,
                "score": check.score,
                "record_score": check.record_score,
                **_ratio(check.ratio),
                "finding": check.finding,
            }
            for check in findings.baselines
        ],
        "protocol": list(map(asdict, findings.protocol)),
        "caveats": [_place(figure) | asdict(caveat) for figure, caveat in findings.caveats],
    }


class Review(Result[SpeedUpRow]):
    """A paper's review. Its results are the speed-ups within its figures.

    Attributes:
        figures: Those with learning curves: `page`, `caption`, `panels` and `series`.
        claim: Whether it `holds`, for each task at five scores and over all (`score` None).
        baselines: The paper's baselines against the same algorithms in the record.
        protocol: Each `topic`, with a `quote` and its `page`, or None where none was found.
        caveats: What the captions concede, likewise.
    """

    figures: list[dict[str, Any]]
    claim: list[dict[str, Any]]
    baselines: list[dict[str, Any]]
    protocol: list[dict[str, Any]]
    caveats: list[dict[str, Any]]

    def __init__(
        self,
        findings: Findings,
        pictures: Mapping[Figure, Pictures],
        asked: PaperRecipe,
        inputs: Sequence[tuple[str, str]],
    ) -> None:
        super().__init__(
            "review",
            (row for contest in findings.contests for row in _rows(contest)),
            partial(review_document, findings),
            options=asked.model_dump(exclude_defaults=True, exclude={"paper", "sha256"}),
            inputs=inputs,
            diagnostics=findings.diagnostics,
            extra=_lists(findings),
        )
        self._findings, self._pictures, self._asked = findings, pictures, asked

    def _page(self) -> str:
        doubts = [str(said) for said in self.diagnostics if said.code.startswith("figure-")]
        # Those of a reading stand beside their figure.
        warnings = [said for said in self.warnings if said not in doubts]
        return review_page(self._findings, self._pictures, warnings, self.notes, self.provenance)

    def _recipe(self, target: PathLike) -> str:
        """The text of the recipe that repeats this review, if it is saved under that name."""
        pinned = {
            "paper": relative_path(self._inputs[0], Path(target).parent),
            "sha256": self.provenance["inputs"][0]["sha256"],
        }
        panels: dict[int, list[Any]] = {}
        for figure in self._findings.figures:
            panels.setdefault(figure.page, []).extend(figure.scored)
        return self._asked.model_copy(update=pinned).to_toml(list(panels.items()))


def paper_and_recipe(
    paper: PathLike, recipe: PathLike | None
) -> tuple[Path, PaperRecipe, Path | None]:
    """The PDF, its recipe and the recipe's file, where `paper` may be either."""
    path = Path(paper)
    if path.suffix.lower() != ".toml":
        file = Path(recipe) if recipe else None
        return path, load_paper_recipe(file) if file else PaperRecipe(), file
    if recipe:
        raise InputError(f"this is a recipe, and so is {option('recipe')}", "Give one.", path)
    loaded = load_paper_recipe(path)
    if loaded.paper is None:
        raise InputError("this recipe names no paper", 'Add: paper = "paper.pdf"', path)
    return path.parent / loaded.paper, loaded, path


def _claim(typed: float | str) -> float:
    claim = parse_number(typed.rstrip("xX× ") if isinstance(typed, str) else typed, option("claim"))
    if claim <= 0:
        remedy = f"For 3 times fewer samples, give {option('claim', 3)}."
        raise InputError("a claimed ratio is above 0", remedy, option("claim"))
    return claim


def review(
    paper: PathLike,
    *,
    claim: float | str | None = None,
    algorithm: str | Sequence[str] | None = None,
    against: str | Sequence[str] | None = None,
    recipe: PathLike | None = None,
    out: PathLike | None = None,
    save_recipe: PathLike | None = None,
) -> Review:
    """Find a paper's learning curves, and say what they show of its methods and its baselines.

    Args:
        paper: A PDF of up to 200 pages, or a recipe that names one.
        claim: A ratio to check: 3 for "3 times fewer samples".
        algorithm: The paper's own method, as its legends spell it. By default it is looked for.
        against: The methods that the claim is about. By default all others.
        recipe: Saved corrections. The other arguments go on top of them.
        out: An HTML file for the report.
        save_recipe: A TOML file for the recipe, with the lines that doubtful figures need.

    Returns:
        The speed-up of each method over the others, with `figures`, `claim`, `baselines`,
        `protocol` and `caveats`.

    Example:
        >>> import matplotlib.pyplot as plt, numpy as np, rlgauge
        >>> figure, axes = plt.subplots(subplot_kw={"xlabel": "Steps", "ylabel": "Return"})
        >>> x = np.linspace(0, 1e6, 101)
        >>> _ = axes.plot(x, x / (x + 1e5), x, x / (x + 2e5)), axes.legend(["Ours", "SAC"])
        >>> figure.savefig("claim.pdf"); plt.close(figure)
        >>> row = rlgauge.review("claim.pdf", claim=3).claim[0]
        >>> row["against"], round(row["ratio"], 1), row["holds"]
        ('SAC', 2.0, False)
    """
    path, asked, recipe_file = paper_and_recipe(paper, recipe)
    typed = {
        "claim": None if claim is None else _claim(claim),
        "algorithm": algorithm and texts(algorithm),
        "against": against and texts(against),
    }
    asked = asked.model_copy(update={key: value for key, value in typed.items() if value})
    if out:
        check_suffix(out, (".html", ".htm"), option("out"))
        check_target(out, [path])
    if save_recipe:
        check_recipe_target(save_recipe, recipe_file)
    opened = open_paper(path, asked)
    plots, pictures = list[Figure](), dict[Figure, Pictures]()
    with progress_bar("Reading pages") as report:
        for number, reading in opened.readings(asked, report):
            for figure in figures_on(number, reading.panels):
                plots.append(figure)
                if figure.scored:
                    pictures[figure] = pictures_of(replace(reading, panels=list(figure.panels)))
    inputs = [(str(path), opened.sha256)]
    inputs += [(str(recipe_file), sha256_of(recipe_file))] if recipe_file else []
    result = Review(review_paper(opened, plots, asked, load_record()), pictures, asked, inputs)
    if out:
        result.save(out)
    if save_recipe:
        write_atomically(save_recipe, result._recipe(save_recipe))
    return result
