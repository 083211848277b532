"""The TOML file that describes a grid of experiments. Everything in it is checked before any work begins."""

import difflib
import glob
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from poseviewer.formats.paths import split_choice
from poseviewer.formats.text import MAX_SETTINGS_BYTES, read_text, reading
from poseviewer.labels.people import HEIGHTS_MM
from poseviewer.media.opening import VIDEO_SUFFIXES
from poseviewer.priors.prior import KINDS as PRIOR_KINDS
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.voting.ism import MOST_WORDS
from poseviewer.voting.strategies import strategy_named
from poseviewer.voting.training import feature_types
from poseviewer.workflows.result import METHODS

MOST_RUNS = 2000  # rows times columns
OWN = "own"
BEST = "best"
_LABEL_NAMES = ("truth.csv", "labels.csv")


@dataclass(frozen=True)
class Clip:
    media: Path
    labels: Path
    camera: Path | None = None
    fps: float | None = None
    height: float | None = None


@dataclass(frozen=True)
class Experiment:
    """The fields are the file's keys."""

    name: str
    test: tuple[Clip, ...] = ()
    train: tuple[Clip, ...] = ()
    model: Path | None = None
    features: tuple[str, ...] = ()
    codebooks: tuple[str | int | Path, ...] = (OWN,)  # learned by RNN, by k-means of a size, or from a model
    strategies: tuple[str, ...] = ("orig", "rp", "h", "ow", "combi")
    methods: tuple[str, ...] = ()
    priors: tuple[str | Path, ...] = ("examples",)
    pose_strategies: tuple[str, ...] = (BEST,)
    true_boxes: bool = False
    stills: bool = False
    every: int = 1
    fps: float | None = None
    seed: int = 0


def load_grid(path: StrPath) -> list[Experiment]:
    """Keys above the first [[experiment]] hold for all. Paths are relative to the file."""
    text = read_text(path, MAX_SETTINGS_BYTES)
    with reading(path, "a grid of experiments"):
        try:
            shared = _plain_keys(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            advice = "; write paths with / or in 'single quotes'" if "\\" in text else ""
            raise InputError(f"the TOML cannot be read: {error}{advice}") from None
        listed = _as_list(shared.pop("experiment", [])) + _as_list(shared.pop("experiments", []))
        if len(listed) > MOST_RUNS:
            raise InputError(f"it has more than the limit of {MOST_RUNS} experiments")
        experiments = [
            _Reader(Path(path).parent).experiment({"name": f"Experiment {number}"} | shared | _plain_keys(own))
            for number, own in enumerate(listed or [{}], 1)
        ]
        runs = sum(
            len(e.codebooks) * (1 + len(e.methods) * len(e.priors) * len(e.pose_strategies)) for e in experiments
        )
        if runs > MOST_RUNS:
            raise InputError(f"it asks for {runs} runs, which is more than the limit of {MOST_RUNS}")
        return experiments


def _plain_keys(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError("each experiment needs a heading [[experiment]]")
    plain = {key.strip().lower().replace("-", "_"): value for key, value in table.items()}
    if len(plain) < len(table):
        raise InputError("a key is given twice, in different spellings")
    return plain


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _refuse_unknown(table: dict[str, Any], kind: type) -> None:
    known = [field.name for field in fields(kind)]
    for key in table.keys() - set(known):
        near = difflib.get_close_matches(key, known, 1)
        raise InputError(
            f"there is no key '{key}'; " + (f"did you mean '{near[0]}'?" if near else f"use {', '.join(known)}")
        )


def _number(key: str, value: Any, low: float, high: float, whole: bool = False) -> Any:
    if isinstance(value, bool) or not isinstance(value, int if whole else int | float) or not low <= value <= high:
        raise InputError(f"'{key}' must be a {'whole ' * whole}number from {low:g} to {high:g}, not {value!r}")
    return value


def _word(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"'{key}' takes text in quotes, not {value!r}")
    return value.strip().lower()


@dataclass(frozen=True)
class _Reader:
    folder: Path

    def experiment(self, table: dict[str, Any]) -> Experiment:
        try:
            _refuse_unknown(table, Experiment)
            experiment = Experiment(**{key: self._value(key, value) for key, value in table.items()})
            if not experiment.test:
                raise InputError("it has no 'test' clips")
            if experiment.train and experiment.model:
                raise InputError("it has both 'train' and 'model'; give one")
            if experiment.codebooks != (OWN,) and not experiment.train:
                raise InputError("'codebooks' needs 'train' clips")
            if not (experiment.codebooks and experiment.priors and experiment.pose_strategies):
                raise InputError("'codebooks', 'priors' and 'pose_strategies' cannot be empty")
            if not experiment.strategies and not experiment.methods:
                raise InputError("it has neither 'strategies' nor 'methods', so there is nothing to measure")
        except InputError as error:
            raise InputError(f"{table['name']}: {error}") from None
        return experiment

    def _value(self, key: str, value: Any) -> Any:
        match key:
            case "name":
                return str(value)
            case "train" | "test":
                return tuple(dict.fromkeys(clip for entry in _as_list(value) for clip in self._clips(key, entry)))
            case "model" | "media" | "labels" | "camera":
                return self._path(key, value)
            case "features":
                return tuple(feature_types(",".join(_word(key, each) for each in _as_list(value))))
            case "true_boxes" | "stills":
                if not isinstance(value, bool):
                    raise InputError(f"'{key}' is true or false, without quotes")
                return value
            case "every" | "seed":
                return _number(key, value, key == "every", 10**9, whole=True)
            case "fps":
                return _number(key, value, 0.01, 100_000)
            case "height":
                return _number(key, value, *HEIGHTS_MM)
        return tuple(dict.fromkeys(self._choice(key, each) for each in _as_list(value)))

    def _choice(self, key: str, value: Any) -> str | int | Path:
        if key == "codebooks" and not isinstance(value, str):
            return _number(key, value, 1, MOST_WORDS, whole=True)
        word = _word(key, value)
        if key == "methods" and word not in METHODS:
            raise InputError(f"there is no method '{value}'; choose from {', '.join(METHODS)}")
        if key == "strategies" or (key == "pose_strategies" and word != BEST):
            return strategy_named(word).name
        if (key == "codebooks" and word != OWN) or (key == "priors" and word not in PRIOR_KINDS):
            return self._path(key, value)
        return word

    def _path(self, key: str, value: Any) -> Path:
        _word(key, value)
        path = self.folder / Path(value).expanduser()
        if not split_choice(path)[0].exists():
            raise InputError(f"'{key}' names {value}, which does not exist")
        return path

    def _clips(self, key: str, entry: Any) -> list[Clip]:
        if isinstance(entry, dict):
            table = _plain_keys(entry)
            _refuse_unknown(table, Clip)
            if not {"media", "labels"} <= table.keys():
                raise InputError(f"a clip in '{key}' needs both 'media' and 'labels'")
            return [Clip(**{name: self._value(name, value) for name, value in table.items()})]
        _word(key, entry)
        exact = self.folder / Path(entry).expanduser()
        found = [exact] if exact.exists() else sorted(self.folder / p for p in glob.iglob(entry, root_dir=self.folder))  # noqa: PTH207
        if not (folders := [path for path in found if path.is_dir()]):
            raise InputError(f"no folder matches {entry} in '{key}'; a single video is {{media = ..., labels = ...}}")
        return [_clip_in(folder) for folder in folders]


def _clip_in(folder: Path) -> Clip:
    files = {file.name.lower(): file for file in folder.iterdir() if not file.name.startswith(".")}
    media = [f for name, f in files.items() if f.suffix.lower() in VIDEO_SUFFIXES or (name == "frames" and f.is_dir())]
    labels = [files[name] for name in _LABEL_NAMES if name in files]
    if len(media) != 1 or not labels:
        raise InputError(f"{folder} needs exactly one video or frames/ folder, and truth.csv or labels.csv")
    return Clip(media[0], labels[0], files.get("camera.json"))
