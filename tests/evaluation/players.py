"""Small agents for the tests. Those that misbehave take their orders from the environment."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np


def reactive(observations):
    """Deterministic, and changed by any pixel."""
    return observations.reshape(len(observations), -1).sum(axis=1, dtype=np.int64) % 4


def noisy(observations):
    print("a talkative agent")
    return np.random.randint(4, size=len(observations))  # noqa: NPY002


class Recurrent:
    """Every action depends on all that it has seen in the episode, and on its seed."""

    def reset(self, seed, n_actions):
        self.memory, self.n_actions = seed, n_actions

    def __call__(self, observations):
        self.memory = (31 * self.memory + int(observations.sum())) % 1_000_003
        return [self.memory % self.n_actions]


class Faulty(Recurrent):
    """Plays as Recurrent does, but fails as FAULT says in a process's third episode."""

    begun = 0

    def reset(self, seed, n_actions):
        super().reset(seed + int(os.environ.get("RETRAINED", 0)), n_actions)
        self.begun += 1

    def __call__(self, observations):
        fault, marker = os.environ.get("FAULT"), Path(os.environ.get("MARKER", ""))
        if fault == "crash-always":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.begun == 3:
            if fault == "raise":
                raise ZeroDivisionError("no luck")
            if fault == "sleep":
                time.sleep(60)
            while fault == "spin":
                pass
            if fault == "crash-once":
                with suppress(FileExistsError):
                    marker.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)
            if fault == "wait":
                marker.write_text(str(os.getpid()))
                time.sleep(60)
        return super().__call__(observations)


class Stateful:
    """Recurrent, with its memory in rlgauge's keeping, so that episodes can share its calls."""

    def initial_state(self, seed):
        return np.int64(seed)

    def __call__(self, observations, state):
        state = (31 * state + reactive(observations)) % 1_000_003
        return state % 4, state


class Stalling:
    """Plays CartPole, and fails as FAULT says once a batch of six is down to two episodes."""

    most = 0

    def initial_state(self, seed):
        return np.random.default_rng(seed)

    def __call__(self, observations, state):
        self.most = max(self.most, len(observations))
        if self.most == 6 and len(observations) <= 2:
            if os.environ.get("FAULT") == "wait":
                time.sleep(60)
            if os.environ.get("FAULT") == "crash-once":
                with suppress(FileExistsError):
                    Path(os.environ["MARKER"]).touch(exist_ok=False)
                    time.sleep(0.2)  # Dask sends its messages in batches
                    os.kill(os.getpid(), signal.SIGKILL)
        return [generator.integers(2) for generator in state], state


def stuck_in_native_code(observations):
    """Holds the interpreter's lock, so that neither a signal nor a thread can get in."""
    return [sum(range(10**15))]
