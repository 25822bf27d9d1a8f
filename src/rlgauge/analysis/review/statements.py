"""What a paper's text states of its protocol, and what its captions concede. All are quotes."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from rlgauge.figures.prose import plain_text
from rlgauge.figures.stated import SEEDS

_MOST_QUOTES = 2
_LONGEST_QUOTE = 320
_N = r"(?:\d[\d,.]*\s?[kKM]?|one|two|three|four|five|ten|twenty)"

# What every paper should state.
_ALWAYS = {
    "seeds": SEEDS.pattern + r"|\b(?:single|different|multiple|several) (?:random )?seeds?\b",
    "evaluation episodes": rf"(?:evaluat|test)\w*\b[^.]{{0,90}}\b{_N} (?:\w+ )?(?:episodes"
    rf"|rollouts)"
    rf"|{_N} (?:evaluation|test) (?:episodes|rollouts)",
    "how often it is evaluated": rf"(?:evaluat|test)\w*\b[^.]{{0,90}}\b(?:every|after each) {_N}"
    rf"|\bevery {_N}[^.]{{0,60}}\bevaluat",
    "evaluation policy": r"(?:evaluat|\btest)\w*\b[^.]{0,80}(?:determinist|greedy|without (?:\w+ )?"
    r"(?:exploration|noise)|no (?:exploration|action) noise|mean action)"
    r"|(?:determinist|greedy)[^.]{0,60}\b(?:evaluat|at test)|greedy (?:reward|return)",
    "what the bands are": r"(?:shaded|shading|error bars?|bands?|±)[^.]{0,120}(?:deviation|standard"
    r" error|confidence|percentile|quartile|quantile|\bmin)|(?:mean|median|average)[^.]{0,80}"
    r"(?:standard (?:deviation|error)|confidence interval)[^.]{0,100}(?:runs|seeds|trials)",
    "smoothing": r"(?:curves?|plots?|returns?|rewards?|scores?|results?)[^.]{0,60}(?:smoothed|"
    r"(?:moving"
    r"|running|rolling) (?:average|mean)|sliding window)|smoothed[^.]{0,60}(?:window|clarity)",
    "tuning": r"(?:grid|random|hyper-?parameter) (?:search|sweep)|\b(?:tuned?|swept)\b[^.]{0,50}"
    r"(?:hyper-?parameters|learning rate)|hyper-?parameters[^.]{0,60}\b(?:tuned|searched|chosen"
    r"|selected)"
    r"|best hyper-?parameters",
    "where the baselines come from": r"(?:official|original|authors?['’]?s?['’]?|open-source"
    r"|our own|reference) (?:\w+ )?(?:implementations?|code(?:base)?)\b|re-?implement"
    r"|(?:results|curves|scores|numbers)[^.]{0,60}(?:taken from|provided by|reported (?:in|by))",
    "code": r"\b(?:code|implementation)\b[^.]{0,80}(?:(?:is|are|be) (?:\w+ ){0,2}(?:available"
    r"|released|found)|github)|we (?:release|open-source)",
}
# What a suite may make deciding, by the protocol's name for it.
_BY_FIELD = {
    "action_repeat": r"action[ -]repe(?:at|tition)|\bframe[ -]?skip|actions? (?:is|are) repeated",
    "starts": r"\bno-?ops?\b|human starts",
    "sticky_actions": r"sticky[ -]actions?",
    "life_loss": r"loss of (?:a )?life|life[ -]loss|li[fv]es? (?:is |are )?lost",
    "cap_frames": r"108,?(?:000|k)|(?:5|30|five|thirty) minutes of (?:game|emulator|play)"
    r"|max(?:imum|\.)? (?:episode length|frames per episode)",
    "action_set": r"(?:full|minimal) action (?:set|space)",
    "env_version": r"\b[A-Z][A-Za-z0-9]+-v\d\b|\bv\d (?:environments|tasks|versions?)",
    "observation": r"from (?:raw )?(?:pixels|images|states)|(?:pixel|image|proprioceptive|state)"
    r"(?:-based)? (?:observations|inputs)",
}
_NAMES = {
    "starts": "how episodes start",
    "cap_frames": "episode cap",
    "env_version": "task version",
}
_CLAIM = (
    r"(?:\d ?(?:×|x\b|times|-?fold)|orders? of magnitude|twice as)[^.]{0,70}"
    r"(?:sample|data[ -]efficien|fewer|less (?:data|experience)|faster|interactions)"
    r"|(?:sample|data)[ -]efficien[^.]{0,70}(?:\d ?(?:×|x\b|times)|orders? of magnitude)"
)
_CAVEATS = {
    "only the best runs": r"(?:(?:best|top)[ -]\w+|\w+ best)(?: \w+){0,2} (?:out )?of (?:the )?"
    r"(?:\d+"
    r"|three|four|five|ten)\b|\b(?:best|top)(?:[ -]performing)?(?: \d+| three| five)? (?:runs?"
    r"|seeds?"
    r"|agents?|trials?|replicas)\b",
    "the best hyperparameters": r"best (?:\w+ )?hyper-?parameter",
    "runs left out": r"(?:exclud|omit|remov|discard)\w*[^.]{0,50}(?:runs?|seeds?|outliers?)\b"
    r"|(?:runs?|seeds?|outliers?)\b[^.]{0,50}(?:excluded|omitted|removed|discarded)",
    "a running maximum": r"(?:best|max\w*)[^.]{0,30}(?:so far|up to that)|running max",
    "one run": r"\b(?:single|one) (?:random )?(?:seed|run)\b",
    "smoothed": r"smooth|(?:moving|running|rolling) (?:average|mean)",
    "a narrowed band": r"(?:half|quarter)(?: of)?(?: an?| the| one)? standard",
    "taken from elsewhere": r"taken from|provided by|reported (?:in|by)|copied from",
    "samples not counted": r"(?:not|n't) (?:includ|count|shown)\w*[^.]{0,50}(?:pre-?train"
    r"|samples|steps)"
    r"|(?:pre-?train|offline|demonstration)[^.]{0,60}not (?:included|counted|shown)|\bshifted\b",
}
_REFERENCES = re.compile(
    r"(?ms)^(?:References|REFERENCES|Bibliography)\s*$.*?"
    r"(?=(?:^|\f)(?:Appendi|APPENDI|Supplementa|SUPPLEMENTA"
    r"|(?:A|\d{1,2})\.? [A-Z][\w -]{3,60}\s*$)|\Z)"
)


@dataclass(frozen=True)
class Statement:
    """A sentence on one topic. With no `quote`, none was found."""

    topic: str
    page: int | None = None
    quote: str | None = None


def _quotes(text: str, pattern: str) -> Iterator[str]:
    for sentence in re.split(
        r"(?<!al\.)(?<!Fig\.)(?<!e\.g\.)(?<!i\.e\.)(?<=[.?]) (?=[A-Z(])", text
    ):
        # The ticks of a figure run into the sentence after it.
        is_ticks = re.search(r"(?:[\d.]+ ){5}", sentence)
        if not is_ticks and (found := re.search(pattern, sentence, re.IGNORECASE)):
            start = max(0, min(found.start() - _LONGEST_QUOTE // 2, len(sentence) - _LONGEST_QUOTE))
            end = max(start + _LONGEST_QUOTE, found.end())
            yield "…" * bool(start) + sentence[start:end] + "…" * (end < len(sentence))


def protocol_statements(texts: Sequence[str], deciding: Collection[str]) -> list[Statement]:
    """Quotes on each topic, and the topics without any that the paper's suites make matter."""
    # The titles of cited papers state nothing of this one. Its pages keep their breaks.
    whole = _REFERENCES.sub(
        lambda found: "\f" * found[0].count("\f"),
        "\f".join(text.replace("\f", " ") for text in texts),
    )
    pages = list(map(plain_text, whole.split("\f")))
    fields = {_NAMES.get(name, name.replace("_", " ")): name for name in _BY_FIELD}
    topics = {"claimed speed-up": _CLAIM, **_ALWAYS}
    topics |= {topic: _BY_FIELD[name] for topic, name in fields.items()}
    statements = []
    for topic, pattern in topics.items():
        quoted = {
            quote: number
            for number, text in enumerate(pages, 1)
            for quote in _quotes(text, pattern)
        }
        statements += [Statement(topic, page, quote) for quote, page in quoted.items()][
            :_MOST_QUOTES
        ]
        if not quoted and (topic in _ALWAYS or fields.get(topic) in deciding):
            statements.append(Statement(topic))
    return statements


def caveats_in(caption: str, page: int) -> list[Statement]:
    """What a caption concedes that changes how its curves should be read."""
    found = ((topic, next(_quotes(caption, pattern), None)) for topic, pattern in _CAVEATS.items())
    return [Statement(topic, page, quote) for topic, quote in found if quote]
