"""Turn played games into starts."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random

from rlgauge.evaluation.agents import AgentSource, load_agent
from rlgauge.evaluation.atari.game import FRAMES_PER_SECOND, Console
from rlgauge.evaluation.atari.keyboard import Take
from rlgauge.evaluation.atari.task_env import make_atari_env
from rlgauge.evaluation.job import Job, play
from rlgauge.evaluation.runner import Progress
from rlgauge.evaluation.task_env import derive_seed
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.storage.start_set import Start, encode_actions

# In a game's last second there is nothing left for an agent to do.
_END_MARGIN_FRAMES = FRAMES_PER_SECOND


def play_with_agent(
    source: AgentSource,
    game: str,
    protocol: Protocol,
    *,
    episodes: int,
    most_frames: int,
    seed: int,
    progress: Progress,
) -> list[Take]:
    """An agent's games, each played just far enough to hold a start of `most_frames`."""
    needs = load_agent(source, "").needs
    needs = replace(needs, pipeline=source.options.pipeline or needs.pipeline)
    if protocol.game_mode is not None or protocol.difficulty:
        raise InputError("starts are recorded in a game's default mode", "Leave out the others.")
    capped = replace(protocol, cap_frames=most_frames + _END_MARGIN_FRAMES, cap_counts_start=True)
    task_env = replace(make_atari_env(game, capped, needs), keeps_actions=True)
    takes = []
    for episode in range(episodes):
        progress(episode, episodes)
        seeds = {episode: derive_seed(seed, game, episode, "starts")}
        job = Job(task_env=task_env, agent=source, seeds=seeds, test=game, timeout_seconds=60)
        takes.append(Take(bytearray.fromhex(play(job)[episode].trajectory)))
    return takes


def mark_at_random(takes: Sequence[Take], count: int, most_frames: int, seed: int) -> list[Take]:
    """Mark `count` different frames, or all there are, evenly over the usable ones."""
    lengths = [max(0, min(most_frames, len(t.actions) - _END_MARGIN_FRAMES)) for t in takes]
    offsets = [0, *accumulate(lengths)]
    marked = [Take(take.actions) for take in takes]
    for place in Random(seed).sample(range(offsets[-1]), min(count, offsets[-1])):
        index = bisect_right(offsets, place) - 1
        marked[index].marks.append(place - offsets[index] + 1)
    return marked


def starts_from(console: Console, takes: Sequence[Take], seed: int) -> tuple[Start, ...]:
    """Replay each game to its marks for their checksums. Equal starts are kept once."""
    starts = []
    for take in takes:
        console.reset()
        marks = set(take.marks)
        for frame, action in enumerate(take.actions[: max(marks, default=0)], start=1):
            console.ale.act(action)
            if frame in marks:
                actions = encode_actions(bytes(take.actions[:frame]))
                starts.append(Start(actions, console.ram_sha256()))
    # Shuffled, so that an evaluation of a few episodes does not get only the earliest.
    distinct = list(dict.fromkeys(starts))
    Random(seed).shuffle(distinct)
    return tuple(distinct)


def replay(console: Console, start: Start) -> tuple[int, int, bool]:
    """The points scored and lives left at a start, and whether it reached its checksum."""
    console.reset()
    points = sum(console.ale.act(action) for action, frames in start.runs for _ in range(frames))
    return points, console.ale.lives(), console.ram_sha256() == start.ram_sha256
