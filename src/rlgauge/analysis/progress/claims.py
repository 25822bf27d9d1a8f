"""The figures in the text of Dorner (2021), each worked out again from the record."""

import statistics

from rlgauge.analysis.progress.hindsight import FIT
from rlgauge.analysis.progress.study import Progress


def claims(study: Progress) -> list[tuple[str, str, float, float]]:
    """The paper's other figures, as (where, what, the paper's, the record's)."""
    said, scale, paper = study.paper.claims, study.then_scale, study.paper
    frames, scores = scale.frames, scale.scores
    found = [
        (
            "Figure 1a",
            "Frames used: months to double",
            "frames_doubling_months",
            frames.doubling_months,
        ),
        (
            "4.1",
            "First run: hours of play (the paper's figure is right in days)",
            "least_game_hours",
            frames.runs[0].game_days * 24,
        ),
        ("4.1", "Largest run: years of play", "most_game_years", frames.largest.game_years),
        (
            "Figure 1b",
            "Best score at 200M frames: months to double",
            "score_doubling_months_200m",
            scores.standard.months("jumps"),
        ),
        (
            "Figure 1b",
            "Best score, any frames: months to double",
            "score_doubling_months_any",
            scores.unrestricted.months("jumps"),
        ),
        (
            "4.2",
            "Share of progress owed to more samples",
            "share_from_samples",
            scores.share_by_slopes,
        ),
    ]
    rows = [(where, what, said[key], value) for where, what, key, value in found]
    timed = [run for run in scale.runs if run.hours]
    rows += [
        ("Table 1", f"{name}: speed factor", paper.speed_factors[name], speed)
        for name, speed in (
            (r.entry.name, r.frames_per_second / timed[0].frames_per_second) for r in timed[1:]
        )
        if name in paper.speed_factors
    ]
    for domain in study.studied:
        for trend in domain.then:
            key, printed = trend.history.key, paper.doubling[trend.history.key]
            if printed.early_months:
                what = f"{key[2]} level: continuous fit to {paper.early_end}"
                rows.append(("Table 3", what, printed.early_months, study.early_months[key[2]]))
            if key == paper.shown[-1] and (line := trend.lines[FIT]).slope < 0:
                what = f"{trend.history.label}: years until one frame would do"
                wait = (-line.intercept / line.slope - trend.history.end) / 12
                rows.append(("4.5", what, said["years_to_one_sample"], wait))
        if mean := paper.mean_doubling_months.get(domain.benchmark.name):
            ours = statistics.fmean(trend.months(FIT) for trend in domain.then)
            rows.append(
                ("4.5", f"{domain.benchmark.title}: mean of the doubling times", mean, ours)
            )
    what = "Largest change in months when SLAC gets 10k more frames"
    return [*rows, ("B.3", what, said["slac_largest_change_months"], study.slac_change_months)]
