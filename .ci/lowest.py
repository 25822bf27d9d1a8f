"""Print the lowest version that pyproject.toml allows of each dependency, as pip constraints."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
every = [*project["dependencies"], *(item for extra in extras.values() for item in extra)]
if unbounded := [item for item in every if not re.fullmatch(r"[\w.-]+>=[\d.]+", item)]:
    sys.exit(f"give each of these a lower bound: {', '.join(unbounded)}")
print("\n".join(item.replace(">=", "==") for item in [*project["dependencies"], *extras["test"]]))
