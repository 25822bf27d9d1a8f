"""What a figure's caption states: its x axis, its bands and seeds, and names of lines."""

import math
import re
from dataclasses import dataclass

from rlgauge.figures.labels import label_multiplier

_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: n for n, word in enumerate(_WORDS.split(), 1)} | {"fifteen": 15, "twenty": 20}
_COUNT = rf"(?<![\d.,/-])\b(\d{{1,4}}|{'|'.join(_COUNTS)})"
_KINDS = (
    r"(?:(?:different|random(?:ly)?|independent|training|distinct|separate|seeded|unique"
    r"|individual|initial|repeated|experiment(?:al)?) )*"
)
_RUNS = r"(?:seeds|runs|trials|repetitions|initiali[sz]ations|replicates)\b"
_BEST = re.compile(
    rf"(?:(?:best|top)[ -]{_COUNT}|{_COUNT} best)(?: {_KINDS}{_RUNS})? (?:out )?of (?:the )?"
    rf"{_COUNT}",
    re.I,
)
SEEDS = re.compile(rf"{_COUNT} {_KINDS}{_RUNS}", re.I)
_DEVIATION = r"standard[ -]deviations?|\bstd(?:ev)?\b(?!\.? ?err)|\bs\.?d\b"
_ERROR = r"standard[ -]errors?|\bs\.?e\.?m\b|\bstd\.? ?err|\bs\.e\."
_COLOURS = "blue|orange|green|red|purple|brown|pink|grey|gray|yellow|cyan|black"
_NAME = r"[A-Z][\w+-]*(?: [A-Z][\w+-]*)*"


BAND_PATTERN = r"(\d+(?:\.\d+)?)(?: (sd|se)|% (ci))|range|quantiles"


@dataclass(frozen=True)
class BandKind:
    """What a figure's bands are, as `band_stated` spells it, and the runs behind each line."""

    kind: str = ""
    seeds: int = 0

    def to_interval(self) -> float | None:
        """What widens the band to the 95% t-interval of the mean, if enough is known."""
        found = re.fullmatch(BAND_PATTERN, self.kind)
        if not found or not found[1] or not float(found[1]) or self.seeds == 1:
            return None
        from scipy.special import stdtrit

        number, degrees = float(found[1]), self.seeds - 1 if self.seeds else 1e9
        wanted = float(stdtrit(degrees, 0.975))
        if found[3]:
            return wanted / float(stdtrit(degrees, 0.5 + number / 200)) if number < 100 else None
        if found[2] == "se":
            return wanted / number
        return wanted / number / math.sqrt(self.seeds) if self.seeds else None


def _count(written: str) -> int:
    return _COUNTS.get(written.lower()) or int(written)


def seeds_stated(caption: str) -> int:
    """The runs behind each line; 0 if the caption gives no number, or more than one."""
    if best := _BEST.search(caption):
        return _count(best[1] or best[2])
    counts = {_count(found[1]) for found in SEEDS.finditer(caption)}
    counts = counts or {int(count) for count in re.findall(r"\( ?n ?= ?(\d+) ?\)", caption)}
    return counts.pop() if len(counts) == 1 else 0


def is_selection(caption: str) -> bool:
    """Whether only the best runs are drawn, so that their spread is too small."""
    return bool(_BEST.search(caption))


def band_stated(caption: str) -> str:
    """`1 sd`, `0.5 sd`, `2 se`, `95% ci`, `range` or `quantiles`; empty if none, or several."""
    kinds = set()
    for pattern, kind in ((_DEVIATION, "sd"), (_ERROR, "se")):
        for found in re.finditer(pattern, caption, re.I):
            before = caption[: found.start()].lower()[-30:]
            times = re.search(
                r"(half|quarter|\b1/\d|\b\d(?:\.\d+)?|\btwo|\btwice|\bthree)"
                r"(?: of)?(?: an?| the| one)? ?(?:times |[x×*] ?)?(?:the )?$",
                before,
            )
            words = {"half": 0.5, "quarter": 0.25, "two": 2, "twice": 2, "three": 3}
            word = times[1] if times else "1"
            factor = words.get(word) or (1 / int(word[2:]) if "/" in word else float(word))
            kinds.add(f"{factor:g} {kind}")
    interval = r"(\d\d(?:\.\d)?) ?%[ -](?:[\w-]+ ){0,2}(?:[Cc]onfidence|CIs?\b|c\.i\.)"
    kinds |= {f"{level}% ci" for level in re.findall(interval, caption)}
    if not kinds and re.search(r"quartile|quantile|percentile", caption, re.I):
        interquartile_mean = re.search(r"inter-?quartile mean", caption, re.I)
        return "" if interquartile_mean else "quantiles"
    ends = r"\bmin\w*\W+(?:and |to )?(?:the )?max|\bmax\w*\W+(?:and )?(?:the )?min|best and worst"
    if not kinds and re.search(ends, caption, re.I):
        return "range"
    return kinds.pop() if len(kinds) == 1 else ""


def x_axis_stated(caption: str) -> str:
    """What the caption says that x is, such as `millions of environment steps`."""
    said = re.search(
        r"\b(?:x|horizontal)[ -]?ax[ie]s\)?:? (?:(?:shows?|is|are|represents?|denotes?|indicates?"
        r"|gives?|counts?|measures?|corresponds? to|displays?) )?(?:the |in )*"
        r"((?:[^.;,]|\.\d|,\d)+?)(?:[.;,](?!\d)| and | while |$)",
        caption,
        re.I,
    )
    counted = "step|frame|episode|sample|interaction|iteration|epoch|update|hour|million|thousand"
    if said and re.search(counted, said[1], re.I):
        return said[1]
    scaled = re.search(
        r"\b(?:millions|thousands) of (?:\w+ )?(?:steps|frames|timesteps)"
        r"|\b(?:steps|frames|timesteps),? \(?in (?:millions|thousands)\)?",
        caption,
        re.I,
    )
    return scaled[0] if scaled and label_multiplier(scaled[0]) else ""


def shows_each_run(caption: str) -> bool:
    """Whether the caption says that single runs are drawn."""
    return bool(
        re.search(
            r"each (?:\w+ )?(?:line|curve|trace)[^.]{0,60}"
            r"\b(?:separate|single|different|one|individual) (?:\w+ )?(?:run|seed|agent|trial)"
            r"|individual (?:training )?(?:runs|seeds|trials)|(?:line|curve) per (?:run|seed)",
            caption,
            re.I,
        )
    )


def names_before_samples(caption: str) -> list[str]:
    """The name before each of the brackets in `PPO ( ) and SAC ( )`; none if one is unclear."""
    *before, last = re.split(r" ?\( ?\)", caption)
    joints = r"[,;:)]|\.\s|\b(?:and|or|of|for|vs|versus|against|to|the|by|between|compares?)\b"
    names = [re.split(joints, words)[-1].strip() for words in before]
    # Where a name follows its sample, the words before are the last one's.
    follows = re.match(r" ?[A-Z]", last)
    return [] if follows or not all(0 < len(name.split()) < 5 for name in names) else names


def names_by_colour(caption: str) -> dict[str, str]:
    """`PPO (blue) and SAC (orange)` gives a name for each colour that is used once."""
    pairs = re.findall(rf"({_NAME}) (?:\((?:in )?|(?:is )?(?:shown )?in )({_COLOURS})\b", caption)
    pairs += [(n, c.lower()) for c, n in re.findall(rf"\b((?i:{_COLOURS})): ({_NAME})", caption)]
    drawn = r"(?: (?:lines?|curves?))? (?:is|are|shows?|represents?|denotes?|corresponds? to)"
    pairs += [
        (n, c.lower())
        for c, n in re.findall(
            rf"\b((?i:{_COLOURS})){drawn} ({_NAME})(?=[.,;]| and | while )", caption
        )
    ]
    named = {(colour.replace("gray", "grey"), name) for name, colour in pairs}
    colours = [colour for colour, _ in named]
    return {colour: name for colour, name in named if colours.count(colour) == 1}
