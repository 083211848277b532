"""A trained model: one shape model for each feature type, joined in one vote map for each landmark."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.support.archive import Tree, read_archive, save_archive
from poseviewer.support.bundled import RESOURCES
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.voting.confidence import Calibration, clues, locate, neighbourhoods
from poseviewer.voting.dense_model import DenseModel
from poseviewer.voting.forest.finder import PersonFinder
from poseviewer.voting.hourglass.reader import BANDWIDTH
from poseviewer.voting.ism import Ism
from poseviewer.voting.shape_model import ShapeModel
from poseviewer.voting.source import Detection, Observation, covered, same_person, settle
from poseviewer.voting.strategies import COMBI, OW, Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import Matches

FEATURE_TYPES = ("surf", "sift", "dense")
BUILTIN_PATH = RESOURCES / "builtin.pvmodel"
_KIND, _VERSION = "model", 1
_LEAST_CERTAINTY = 0.38  # of someone who is reported as found
_MOST_PEOPLE = 30
_PLAIN = 0.75
_SURE = 0.89
_AT_HOME = 0.65  # the mean certainty below which a model is out of its depth
_RENDERED_AT_HOME = 0.87  # higher, since its confidences were learned on rendered figures too


def best_strategy(kind: str) -> Strategy:
    """The hourglass has already weighed a patch's place and nearness, so its weights alone do best."""
    return replace(OW, bandwidth=BANDWIDTH) if kind == "dense" else COMBI


def best_maps(model: ShapeModel, image: np.ndarray, box: Box, guessed: bool = False) -> VoteMaps:
    """Those of `best_strategy`, for which dense features need no words."""
    if isinstance(model, DenseModel):
        return model.reader.maps(image, box, guessed)
    return model.vote_maps(model.match(image, box), COMBI)


def join_maps(maps: Mapping[str, VoteMaps], weights: Mapping[str, float]) -> VoteMaps:
    """The weighted sum of several feature types' maps of one box."""
    used = [kind for kind in maps if weights[kind] > 0]
    if len(used) == 1:
        return maps[used[0]]
    return replace(maps[used[0]], density=np.sum([np.float32(weights[k]) * maps[k].density for k in used], 0))


@dataclass(frozen=True, eq=False)
class Model:
    """A `VoteSource` learned from labels."""

    skeleton: Skeleton
    shape_models: dict[str, ShapeModel]
    weights: dict[str, float]  # they add up to 1; a type with none is kept to be looked at, and costs no time
    calibrations: dict[str, Calibration]  # for each type alone, and for their sum under "joined"
    finder: PersonFinder
    trained_on: dict[str, list[int]] = field(default_factory=dict)  # a media fingerprint -> its frames
    examples: int = 0
    held_out_accuracy: float = float("nan")  # the share of points within 0.1 h, by a trial on half of the examples
    mirrored: bool = False  # whether it learned from mirror images too
    rendered: bool = False  # whether it has only ever seen rendered figures
    whole: "Model | None" = None  # the model that `only` took this one from

    def only(self, kinds: Iterable[str]) -> "Model":
        """The model of some feature types alone. Finding people is still left to all of them."""
        kinds = list(kinds)
        for kind in kinds:
            if kind not in self.shape_models:
                raise InputError(f"the model has no {kind} features; train one with --features {kind}")
        total = sum(self.weights[kind] for kind in kinds)
        weights = {kind: self.weights[kind] / total if total else 1 / len(kinds) for kind in kinds}
        calibrations = self.calibrations | ({"joined": self.calibrations[kinds[0]]} if len(kinds) == 1 else {})
        shape_models = {kind: self.shape_models[kind] for kind in kinds}
        return replace(self, shape_models=shape_models, weights=weights, calibrations=calibrations, whole=self)

    def observe(
        self, image: np.ndarray, box: Box, strategy: Strategy | None = None, pose: np.ndarray | None = None
    ) -> Observation:
        """With a strategy, the landmarks are the plain peaks of its maps, as in the thesis.

        A `pose` tells that the box comes from an earlier estimate, so that its sides are not to be relied on.
        """
        if not (np.isfinite(box).all() and min(box.width, box.height) >= 0 and box.longest_side > 0):
            raise InputError("a box needs a finite place and a size above zero")
        guessed, used = pose is not None, {k: model for k, model in self.shape_models.items() if self.weights[k] > 0}
        if strategy:
            matches = {
                kind: model.match(image, box, guessed) if isinstance(model, DenseModel) else model.match(image, box)
                for kind, model in used.items()
            }
            maps = self.vote_maps(matches, strategy)
            return self._read(self.vote_maps(matches), maps.peaks())._replace(maps=maps)
        own = {kind: best_maps(model, image, box, guessed) for kind, model in used.items()}
        seen, dense = self._read(join_maps(own, self.weights), expected=pose), used.get("dense")
        if not (self.mirrored and isinstance(dense, DenseModel) and _LEAST_CERTAINTY < seen.certainty < _SURE):
            return seen
        # The mirror image is a second opinion, which is worth its time only where there is doubt.
        other = dense.reader.maps(image, box, guessed, self.skeleton.mirror)
        own["dense"] = replace(other, density=(own["dense"].density + other.density) / 2)
        return self._read(join_maps(own, self.weights), expected=pose)

    def _read(self, maps: VoteMaps, xy: np.ndarray | None = None, expected: np.ndarray | None = None) -> Observation:
        around = neighbourhoods(maps)
        xy = locate(maps, around, expected) if xy is None else xy
        chance = self.calibrations["joined"](clues(maps, around, xy, self.skeleton.mirror))
        return Observation(maps, xy, np.where(np.isfinite(xy[:, 0]), chance, 0))

    def vote_maps(self, matches: Mapping[str, Matches], strategy: Strategy | None = None) -> VoteMaps:
        """The sum of the feature types' maps."""
        maps = {k: self.shape_models[k].vote_maps(own, strategy or best_strategy(k)) for k, own in matches.items()}
        return join_maps(maps, self.weights)

    def find_people(self, image: np.ndarray) -> list[Detection]:
        """Centre votes propose people, and those are kept whose landmarks can then be made out."""
        if self.whole:
            return [person._replace(observation=None) for person in self.whole.find_people(image)]
        people: list[Detection] = []
        refused, unknown = 0, np.full((len(self.skeleton), 2), np.nan)
        # A model that is seldom wrong at home is sure of real people, so it can ask for more.
        least = float(np.fmax(_LEAST_CERTAINTY if self.weights.get("dense") else 0.2, 0.64 * self.held_out_accuracy))
        for hypothesis in self.finder.hypotheses(image, most=_MOST_PEOPLE):
            if any(_is_part(hypothesis.box, person.box) for person in people):
                continue
            seen = self.observe(image, hypothesis.box, pose=unknown)
            if seen.certainty > least / 2 and (box := Box.around(seen.xy)) and box.longest_side:
                seen = max(seen, self.observe(image, box, pose=seen.xy), key=lambda look: look.certainty)
            if seen.certainty >= least and (box := Box.around(seen.xy)) and box.longest_side:
                people = _without_doubles([*people, Detection(box, seen.certainty, seen)])
            elif (refused := refused + 1) > 1 + len(people):
                break
        # A doubtful figure beside a surer one is usually furniture.
        return [person for person in people if person.score >= min(_PLAIN, 0.92 * people[0].score)]

    def tighten(self, image: np.ndarray, drawn: Box) -> Box:
        """The tight box of the landmarks of the person whom a drawn box encloses, however generously."""
        if self.whole:
            return self.whole.tighten(image, drawn)
        unknown = np.full((len(self.skeleton), 2), np.nan)
        starts = [_scaled(drawn, *shares) for shares in ((1, 1), (0.85, 0.88), (0.6, 0.75))]
        seen = max((settle(self, image, start, pose=unknown)[1] for start in starts), key=lambda look: look.certainty)
        tight = Box.around(seen.xy)
        if seen.certainty < _LEAST_CERTAINTY or tight is None or not tight.longest_side:
            return starts[1]
        return tight

    def doubt(self, certainties: Sequence[float] | np.ndarray) -> str | None:
        """A sentence for the user if the model is out of its depth, judged by each `Observation.certainty` of a run."""
        if len(certainties) and np.mean(certainties) >= (_RENDERED_AT_HOME if self.rendered else _AT_HOME):
            return None
        who = "The built-in model knows only rendered figures, and" if self.rendered else "This model"
        trouble = "found nobody here"
        if len(certainties):
            trouble = f"is out of its depth here: it expects only {np.mean(certainties):.0%} of its points to be right"
        return f"{who} {trouble}. Label about 10 frames of this video and train on them, or use the BlazePose network."

    def save(self, path: StrPath) -> None:
        tree = {
            "skeleton": self.skeleton.to_json(),
            "shape_models": {kind: model.to_tree() for kind, model in self.shape_models.items()},
            "weights": self.weights,
            "calibrations": {name: calibration.to_tree() for name, calibration in self.calibrations.items()},
            "finder": self.finder.to_tree(),
            "trained_on": self.trained_on,
            "examples": self.examples,
            "held_out_accuracy": self.held_out_accuracy,
            "mirrored": self.mirrored,
            "rendered": self.rendered,
        }
        save_archive(path, _KIND, _VERSION, tree)


def _is_part(part: Box, whole: Box) -> bool:
    """Whether a box lies inside another and is much smaller, as that of a leg which was taken for a person does."""
    return covered(part, whole) > 0.7 and np.hypot(*part[2:]) < 0.75 * np.hypot(*whole[2:])


def _without_doubles(people: list[Detection]) -> list[Detection]:
    kept: list[Detection] = []
    for person in sorted(people, key=lambda person: -person.score):
        assert person.observation
        xy = person.observation.xy
        if not any(
            _is_part(person.box, other.box) or (other.observation and same_person(xy, other.observation.xy))
            for other in kept
        ):
            kept.append(person)
    return kept


def _scaled(box: Box, across: float, down: float) -> Box:
    x, y = box.centre.tolist()
    return Box(x - across * box.width / 2, y - down * box.height / 2, across * box.width, down * box.height)


def _shape_model(kind: str, tree: Tree) -> ShapeModel:
    return DenseModel.from_tree(tree) if kind == "dense" else Ism.from_tree(tree)


def load_model(path: StrPath) -> Model:
    with read_archive(path, _KIND, _VERSION) as tree:
        skeleton = Skeleton.from_json(tree["skeleton"])
        kinds = list(tree["shape_models"])
        weights = {kind: float(tree["weights"][kind]) for kind in kinds}
        if not max(weights.values()) > 0:
            raise ValueError("no feature type has any weight")
        return Model(
            skeleton,
            {kind: _shape_model(kind, tree["shape_models"][kind]) for kind in kinds},
            weights,
            {name: Calibration.from_tree(tree["calibrations"][name], len(skeleton)) for name in [*kinds, "joined"]},
            PersonFinder.from_tree(tree["finder"]),
            dict(tree["trained_on"]),
            int(tree["examples"]),
            float(tree["held_out_accuracy"]),
            bool(tree["mirrored"]),
            bool(tree["rendered"]),
        )


@cache
def builtin_model() -> Model:
    """The model that ships with the program. It was trained on rendered figures alone."""
    return load_model(BUILTIN_PATH)
