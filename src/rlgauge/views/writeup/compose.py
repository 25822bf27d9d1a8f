"""Findings as a results section."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from rlgauge.analysis.writeup import Findings
from rlgauge.model.text import counted
from rlgauge.views.document import Plot, Table
from rlgauge.views.lineup import Drawing, aggregate_plot, capitalised, task_noun, tasks_plot
from rlgauge.views.scores.plots import aggregates_plot, profile_plot
from rlgauge.views.scores.tables import aggregates_table, tasks_table
from rlgauge.views.style import plain
from rlgauge.views.writeup.caveats import caveats
from rlgauge.views.writeup.claims import efficiency_claims, final_claims, task_claims
from rlgauge.views.writeup.protocol import protocol_sentences, suite_title
from rlgauge.views.writeup.section import Paragraph, Ref, Section, Sentence
from rlgauge.views.writeup.tables import ranks_table, samples_table, speed_ups_table
from rlgauge.views.writeup.words import efficiency_words

_PAGE_PANELS = 60
_SAMPLES_SAY = {"samples-by-task": "gives the samples needed to reach a score"}
Floats = dict[str, Plot | Table]


def compose(found: Findings, drawing: Drawing) -> Section:
    """Only what the runs allow: one algorithm makes no claim, and final scores have no curve."""
    efficiency, final = efficiency_claims(found), final_claims(found)
    paragraphs = [
        Paragraph("Protocol", protocol_sentences(found), {}),
        _efficiency(found, drawing, efficiency),
        _final(found, drawing, final),
        _by_task(found, drawing),
        Paragraph("Limitations", caveats(found), {}),
    ]
    several = len(found.lineup.tasks_of) > 1
    suite, title = found.lineup.scope.benchmark, suite_title(found)
    return Section(
        title="Results" + f" on {title}" * bool(title),
        label=re.sub(r"[^a-z0-9]+", "-", suite.name.lower()) if suite else "results",
        claims=[" ".join(sentences) for sentences in (efficiency, final) if sentences and several],
        paragraphs=[paragraph for paragraph in paragraphs if paragraph.sentences],
    )


def _pointers(floats: Floats, says: dict[str, str]) -> Iterator[Sentence]:
    """`Figure 1 shows this, and Table 1 gives that.`, two to a sentence."""
    named = [(Ref(name), f" {text}") for name, text in says.items() if name in floats]
    for first, *second in (named[at : at + 2] for at in range(0, len(named), 2)):
        yield (*first, *((", and ", *second[0]) if second else ()), ".")


def _efficiency(found: Findings, drawing: Drawing, claims: list[str]) -> Paragraph:
    lineup, floats = found.lineup, Floats()
    if found.compared:
        floats["speed-up"] = ranks_table(found) if found.ranks else speed_ups_table(found)
    if found.aggregates:
        floats["aggregate"] = aggregate_plot(lineup, found.aggregates, drawing)
    elif len(lineup.by_task) == 1:
        floats["curves"] = tasks_plot(lineup, drawing)
    if len(lineup.tasks) == 1:
        floats |= _samples_by_task(found)
    says = {
        "aggregate": "shows the aggregate learning curve" + "s" * (len(found.aggregates) > 1),
        "curves": "shows the learning curves",
        "speed-up": "gives the whole ranking"
        if found.ranks
        else "gives the speed-up" + "s" * (len(found.compared) > 1),
        **_SAMPLES_SAY,
    }
    heading = capitalised(efficiency_words(found)[1]) if claims else "Learning curves"
    return Paragraph(heading, [*claims, *_pointers(floats, says)], floats)


def _final(found: Findings, drawing: Drawing, claims: list[str]) -> Paragraph:
    lineup, report, floats = found.lineup, found.finals, Floats()
    if report and lineup.can_pool:
        rc, order = drawing.venue.rc, [plain(name) for name in lineup.tasks_of]
        floats["final-scores"] = aggregates_table(report)
        if not found.aggregates:
            bars = aggregates_plot(report, drawing.looks)
            inches = (drawing.venue.width_inches / len(bars.panels), 0.7 + 0.14 * len(order))
            floats["aggregate"] = replace(bars, panel_inches=inches, grid=True, rc=rc)
        _, inches = drawing.venue.grid(1)
        profile = profile_plot(report, drawing.looks)
        floats["profile"] = replace(profile, panel_inches=inches, order=order, rc=rc)
    if len(lineup.tasks) == 1:
        floats |= _scores_by_task(found)
    says = {
        "scores-by-task": "gives the final scores",
        "final-scores": "gives the other aggregates",
        "aggregate": "draws them",
        "profile": "shows how the runs are spread",
    }
    return Paragraph("Final scores", [*claims, *_pointers(floats, says)], floats)


def _by_task(found: Findings, drawing: Drawing) -> Paragraph:
    lineup, floats, says = found.lineup, Floats(), {}
    noun, tasks = task_noun(lineup.scope), list(lineup.by_task)
    if len(tasks) > 1:
        size = math.ceil(len(tasks) / math.ceil(len(tasks) / _PAGE_PANELS))
        for page, at in enumerate(range(0, len(tasks), size)):
            name, shown = "tasks" + f"-{page + 1}" * bool(page), tasks[at : at + size]
            floats[name] = tasks_plot(lineup, drawing, shown)
            says[name] = f"shows {f'every {noun}' if shown == tasks else counted(len(shown), noun)}"
    if len(lineup.tasks) > 1:
        floats |= _scores_by_task(found) | _samples_by_task(found)
    says["scores-by-task"] = "gives the final scores" + f" on each {noun}" * (not says)
    sentences = [*task_claims(found), *_pointers(floats, says | _SAMPLES_SAY)]
    return Paragraph(f"Individual {noun}s", sentences, floats)


def _scores_by_task(found: Findings) -> Floats:
    return {"scores-by-task": tasks_table(found.finals)} if found.finals else {}


def _samples_by_task(found: Findings) -> Floats:
    return {"samples-by-task": samples_table(found)} if found.crossings else {}
