"""One call of `evaluate`: a folder, a pool and a runner, and what is left when they fail."""

import hashlib
import pickle
import secrets
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from rlgauge.evaluation.agents import describe_failure
from rlgauge.evaluation.job import play
from rlgauge.evaluation.pools import available_cores, open_pool
from rlgauge.evaluation.runner import Match, Progress, Runner, Schedule
from rlgauge.evaluation.video import open_video
from rlgauge.model.diagnostics import Diagnostic, choice, warning
from rlgauge.model.errors import InputError, RlgaugeError
from rlgauge.model.options import option
from rlgauge.model.text import counted
from rlgauge.storage.evaluation_folder import EPISODES_FILE, Episode, Plan, plan_text, sample_of
from rlgauge.storage.evaluation_writer import FolderInUseError, OtherSettingsError, open_folder
from rlgauge.storage.files import PathLike


@dataclass(frozen=True)
class Evaluation:
    """Every match with its episodes."""

    plan: Plan
    samples: Sequence[tuple[Match, list[Episode]]]
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True, kw_only=True)
class Session:
    """A schedule, and where to play it."""

    schedule: Schedule
    plan: Plan
    workers: int | None
    scheduler: str | Executor | None
    progress: Progress

    def run(self, out: PathLike | None) -> Evaluation:
        """Play into `out`, or into a scratch folder that lasts only until the work is done."""
        if out is not None:
            return self._run_in(Path(out), "run the same command again to resume")
        folder = self._scratch_folder()
        try:
            try:
                return self._run_in_scratch(folder)
            except OtherSettingsError:
                # Nobody asked for these episodes to be kept, and they are another agent's.
                shutil.rmtree(folder)
                return self._run_in_scratch(folder)
        except FolderInUseError:
            return self._run_in_scratch(
                Path(tempfile.mkdtemp(prefix="rlgauge-")), found_again=False
            )

    def _scratch_folder(self) -> Path:
        from platformdirs import user_cache_path

        identity = f"{Path.cwd()}\n{plan_text(self.plan)}"
        name = hashlib.sha256(identity.encode()).hexdigest()[:16]
        folder = user_cache_path("rlgauge") / "unfinished" / (name + self._salt())
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            return Path(tempfile.mkdtemp(prefix="rlgauge-"))
        return folder

    def _salt(self) -> str:
        """A Python object has no name by which it could be known again."""
        has_object = any(match.agent.kind == "object" for match in self.schedule.matches)
        return f"-{secrets.token_hex(4)}" if has_object else ""

    def _run_in_scratch(self, folder: Path, found_again: bool = True) -> Evaluation:
        found_again &= folder.parent.name == "unfinished" and not self._salt()
        remedy = "run the same command again" if found_again else f"give it as {option('out')}"
        try:
            evaluation = self._run_in(folder, f"{remedy} to resume", resume_unproven=False)
        except (FolderInUseError, OtherSettingsError):
            raise
        except BaseException:
            if not _stored_episodes(folder):
                shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)
        return evaluation

    def _run_in(self, folder: Path, remedy: str, resume_unproven: bool = True) -> Evaluation:
        workers, notes = self._usable_workers()
        with (
            open_pool(workers, self.scheduler, self.schedule.timeout_seconds) as pool,
            open_folder(folder, self.plan) as writer,
        ):
            runner = Runner(self.schedule, writer, pool, self.progress)
            try:
                plan = runner.run(self.plan, resume_unproven=resume_unproven)
            except OtherSettingsError:
                raise
            except RlgaugeError as error:
                if not (stored := _stored_episodes(folder)):
                    raise
                kept = f"Kept {counted(stored, 'finished episode')} in {folder}: {remedy}."
                remedy = f"{error.remedy} {kept}".strip()
                kind = type(error) if type(error).__init__ is RlgaugeError.__init__ else InputError
                raise kind(error.cause, remedy, error.where) from error.__cause__
        samples = [(m, sample_of(m.test, writer.finished) or []) for m in runner.matches]
        return Evaluation(plan, samples, (*notes, *runner.diagnostics))

    def _usable_workers(self) -> tuple[int | None, list[Diagnostic]]:
        """Find out now whether the agent can travel; if nobody asked for workers, it need not."""
        local = self.scheduler is None
        stays_here = local and (self.workers or available_cores()) == 1
        if stays_here or isinstance(self.scheduler, ThreadPoolExecutor):
            return self.workers, []
        for source in {match.agent for match in self.schedule.matches}:
            try:
                pickle.dumps(source)
            except Exception as error:
                cause = f"{source.name} cannot be sent to workers ({describe_failure(error)})"
                if local and self.workers is None:
                    return 1, [choice("one-core", f"{cause}, so it played on one core.")]
                raise InputError(
                    cause, f"Name it as module:name, or give {option('workers', 1)}."
                ) from None
        return self.workers, []


def _stored_episodes(folder: Path) -> int:
    try:
        with (folder / EPISODES_FILE).open("rb") as file:
            return sum(line.endswith(b"\n") for line in file)
    except OSError:
        return 0


def film(schedule: Schedule, match: Match, episode: Episode, path: PathLike) -> Diagnostic:
    """Play a finished episode again into a video, and say whether it went alike."""
    with open_video(path) as viewer:
        outcome = play(schedule.job(match, episode.episode), None, viewer)[episode.episode]
    shown = f"episode {episode.episode} of {match.test}, which scores {outcome.score:g}"
    if outcome.trajectory == episode.trajectory:
        return choice("video", f"Wrote {path}: {shown}.")
    return warning("video-differs", f"{path} is not the stored episode, but another {shown}.")
