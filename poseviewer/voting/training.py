"""From a stream of labelled frames to a model. Only small cut-outs of the frames are kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.support.errors import InputError
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.augmentation import Portrait, Variety, empty_place, portrait
from poseviewer.voting.codebook import BOX_PIXELS
from poseviewer.voting.dense_model import DenseModel
from poseviewer.voting.forest.finder_training import Scene, scene_of, train_finder
from poseviewer.voting.held_out import TRIALS, MakeMaps, judge
from poseviewer.voting.hourglass.tuning import HeadStart, tune
from poseviewer.voting.ism import IsmOptions, IsmSample, IsmTrainer
from poseviewer.voting.model import FEATURE_TYPES, Model, best_maps
from poseviewer.voting.shape_model import Example, ShapeModel

DEFAULT_FEATURES = ("surf", "dense")
_BLOCKS = 16  # runs of neighbouring examples, which are near copies; they go to the two folds in turn
_SCENES = 150
_BESIDE_DENSE = 150  # examples for keypoints beside dense features, which do the real work
_FOR_KEYPOINTS = 1500
_FOR_TRIAL = 300
_FOR_FOREST = 100
_TRIAL_SHARE = 0.25  # of the copies; the hourglass goes on from its trial


class LabelledFrame(NamedTuple):
    image: np.ndarray
    poses: Sequence[tuple[np.ndarray, np.ndarray]]  # each person's labels (L, 2), and the same with the gaps guessed
    others: Sequence[Box] = ()  # people who are not to be learned from, nor taken for scenery


@dataclass
class _Material:
    """What training keeps, in the order of the examples. Those with a fold are (fold, thing)."""

    portraits: list[tuple[int, Portrait]] = field(default_factory=list)
    samples: list[tuple[int, dict[str, IsmSample]]] = field(default_factory=list)
    held_out: list[Portrait] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)


def feature_types(features: str | Iterable[str]) -> list[str]:
    """Checked and in one order, from names or from a text such as "SURF, dense"."""
    names = features.replace(",", " ").split() if isinstance(features, str) else features
    chosen = {name.strip().lower() for name in names}
    if unknown := sorted(chosen - set(FEATURE_TYPES)):
        raise InputError(f"there are no '{unknown[0]}' features; choose from {', '.join(FEATURE_TYPES)}")
    if not chosen:
        raise InputError(f"choose at least one feature type from {', '.join(FEATURE_TYPES)}")
    return [kind for kind in FEATURE_TYPES if kind in chosen]


def train_model(
    skeleton: Skeleton,
    frames: Iterable[LabelledFrame],
    examples: int,
    features: str | Iterable[str] = DEFAULT_FEATURES,
    options: IsmOptions | None = None,
    copies: int = 0,
    for_keypoints: int | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
    start: HeadStart | None = None,
) -> Model:
    """Frames come in their clips' order and hold `examples` poses, of which SURF and SIFT use `for_keypoints`.

    Dense features need an hourglass for the skeleton to `start` from, which then sees so many varied `copies`.
    """
    kinds, options = feature_types(features), options or IsmOptions()
    trainers = {
        kind: IsmTrainer(skeleton, kind, _options_for(kind, options), seed) for kind in kinds if kind != "dense"
    }
    if options.codebook and options.codebook.kind not in trainers:
        raise InputError(f"the codebook holds {options.codebook.kind} words, which are not among the features")
    dense = "dense" in kinds
    reading = 0.08 if dense else 0.5
    most = for_keypoints or (_BESIDE_DENSE if dense else _FOR_KEYPOINTS)
    material = _gather(frames, examples, trainers, most, seed, progress.part(0, reading))
    people = [source for _, source in material.portraits if not source.empty]
    variety = Variety.of(skeleton, np.array([source.xy for source in people]))

    models: dict[str, ShapeModel] = {}
    trials: dict[str, MakeMaps] = {}  # They learn from one half of the examples, and are judged on the other.
    keypoints = progress.part(reading, 0.15 if dense else 0.75)
    for k, (kind, trainer) in enumerate(trainers.items()):
        part = keypoints.part(k / len(trainers), (k + 1) / len(trainers))
        ism = models[kind] = trainer.fit([samples[kind] for _, samples in material.samples], part.part(0, 0.7))
        half = [samples[kind] for fold, samples in material.samples if fold == 0]
        # A codebook knows nothing of landmarks, so the trial can share it.
        again = IsmTrainer(skeleton, kind, replace(trainer.options, codebook=ism.codebook), seed)
        trials[kind] = partial(best_maps, again.fit(half[:: -(-len(half) // _FOR_TRIAL)], part.part(0.7, 1)))
    if dense:
        assert start
        first_fold, early = [source for fold, source in material.portraits if fold == 0], round(_TRIAL_SHARE * copies)
        progress.update(0.15, "Learning the landmarks")
        trial = tune(start, first_fold, variety, early, seed, progress.part(0.15, 0.32))
        everything = [source for _, source in material.portraits]
        reader = tune(
            start._replace(net=trial.net), everything, variety, copies - early, seed, progress.part(0.32, 0.8)
        )
        trials["dense"] = trial.maps
        models["dense"] = DenseModel.grow(reader, people, variety, min(_FOR_FOREST + examples, 4 * _FOR_FOREST), seed)
    verdict = judge(trials, material.held_out, skeleton, seed, progress.part(0.83, 0.88))
    finder = train_finder(people, material.scenes, variety, seed, progress.part(0.88, 1))
    progress.update(1)
    mirrored = dense and bool(len(variety.mirror))
    accuracy = verdict.accuracy if examples > 1 else float("nan")
    return Model(skeleton, models, verdict.weights, verdict.calibrations, finder, {}, examples, accuracy, mirrored)


def _options_for(kind: str, options: IsmOptions) -> IsmOptions:
    return replace(options, codebook=None) if options.codebook and options.codebook.kind != kind else options


def _spread(indices: np.ndarray, most: int) -> set[int]:
    return set(indices[np.linspace(0, len(indices) - 1, min(most, len(indices))).round().astype(int)].tolist())


def _gather(
    frames: Iterable[LabelledFrame],
    examples: int,
    trainers: dict[str, IsmTrainer],
    for_keypoints: int,
    seed: int,
    progress: Progress,
) -> _Material:
    everyone = np.arange(examples)
    folds = everyone * min(_BLOCKS, examples) // examples % 2
    # A lone example has to be its own trial.
    on_trial = _spread(everyone[folds == min(1, examples - 1)], TRIALS)
    keypoints, scenery = _spread(everyone, for_keypoints), _spread(everyone, _SCENES)

    def take(job: tuple[int, LabelledFrame]) -> _Material:
        first, (image, poses, others) = job
        people = [Portrait(image, xy, outline) for xy, outline in poses]
        boxes = [*(person.box for person in people), *others]
        part = _Material()
        if scenery.intersection(range(first, first + len(people))):
            part.scenes.append(scene_of(image, boxes))
        for index, person in enumerate(people, first):
            fold, random = int(folds[index]), np.random.default_rng((seed, index, 7))
            places = max(_SCENES // examples, index in scenery, index in on_trial)
            empties = [place for _ in range(places) if (place := empty_place(person, boxes, random))]
            part.portraits += [(fold, portrait(source)) for source in (person, *empties)]
            if index in on_trial:
                diagonal = min(float(np.hypot(*person.box[2:])), 1.1 * BOX_PIXELS)
                part.held_out += [portrait(source, diagonal) for source in (person, *empties[:4])]
            if index in keypoints:
                example = Example(image, person.xy, person.box)
                part.samples.append((fold, {kind: trainer.prepare(example) for kind, trainer in trainers.items()}))
        return part

    def numbered() -> Iterable[tuple[int, LabelledFrame]]:
        done = 0
        for frame in frames:
            progress.update(done / examples, "Reading the labelled frames")
            yield done, frame
            done += len(frame.poses)

    material = _Material()
    for part in parallel_stream(take, numbered()):
        for name, things in vars(part).items():
            getattr(material, name).extend(things)
    return material
