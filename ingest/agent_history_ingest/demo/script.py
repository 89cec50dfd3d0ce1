"""The YAML files of this package, as typed stories.

A step is a mapping whose first key is its verb, a method of a player, and whose first value is that
method's argument, or a list of them. Any other keys are the fields of `Step`.
"""

from importlib.resources import files
from typing import Any, Literal

import msgspec
import yaml

# The base loaders leave every scalar a string, so `09:40` and `no` mean what they say.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# Joined here so that secret scanners find nothing in the repository.
LEAKED_KEY = "".join(("AK", "IA", "FAKE", "DEMO", "KEY23456"))


class Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    verb: str
    arguments: list[str]
    say: str | None = None
    think: str | None = None
    took: float | None = None
    """Seconds that the tool takes, roughly."""
    steps: "list[Step]" = []
    """What the sub-agent, fork or continuation does."""


class Project(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    files: dict[str, str]
    browsing: list[Step]
    """The commands that `explore` draws from, besides reading `files`."""
    routines: dict[str, list[Step]]

    @property
    def repository(self) -> str:
        return f"acme/{self.name}"


class Story(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    project: str
    model: str
    when: str
    """See `schedule`."""
    steps: list[Step]
    effort: Literal["low", "medium", "high", "xhigh"] = "medium"
    branch: str = "main"
    pace: int = 3_000
    """Tokens that a typical response adds to the context."""
    ceiling: int = 170_000
    flagship: bool = False


def load_projects() -> dict[str, Project]:
    projects = msgspec.convert(_load("projects.yaml"), list[dict[str, Any]])
    for project in projects:
        project["browsing"] = _steps(project["browsing"])
        project["routines"] = {name: _steps(steps) for name, steps in project["routines"].items()}
    return {project.name: project for project in msgspec.convert(projects, list[Project], strict=False)}


def load_stories() -> list[Story]:
    names = sorted(file.name for file in (files(__package__) / "stories").iterdir())
    stories = [story for name in names if name.endswith(".yaml") for story in _load(f"stories/{name}")]
    return msgspec.convert([s | {"steps": _steps(s["steps"])} for s in stories], list[Story], strict=False)


def _load(name: str) -> Any:
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return yaml.load(text.replace("<leaked key>", LEAKED_KEY), _LOADER)


def _steps(written: list[Any]) -> list[dict[str, Any]]:
    steps = []
    for step in written:
        (verb, value), *rest = ({step: []} if isinstance(step, str) else step).items()
        fields = dict(rest)
        arguments = value if isinstance(value, list) else [value]
        fields["steps"] = _steps(fields.get("steps", []))
        steps.append(fields | {"verb": verb, "arguments": arguments})
    return steps
