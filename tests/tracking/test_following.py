"""Following is tried on coloured bars, with a source that answers with whichever bar shows most in the box."""

import cv2
import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.formats.registry import load_poses
from poseviewer.media.opening import open_video
from poseviewer.support import parallel
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.progress import Cancelled, Progress
from poseviewer.tracking.following import follow
from poseviewer.voting.model import builtin_model
from poseviewer.voting.source import Detection, Observation
from poseviewer.voting.votes import maps_over

FRAMES = 50


class Bars:
    skeleton = Skeleton("bar", ("top", "middle", "bottom"), ((0, 1), (1, 2)))

    def observe(self, image, box, strategy=None, pose=None):
        left = max(round(box.centre[0]) - 14, 0)
        showing = image[40, left : left + 29] > 128
        maps = maps_over(box, np.zeros((3, 64, 64), np.float32))
        if showing.sum(0).max() < 8:
            return Observation(maps, np.full((3, 2), np.nan), np.zeros(3))
        x = np.flatnonzero(image[40, :, showing.sum(0).argmax()] > 128).mean()
        return Observation(maps, np.array([[x - 3, 20], [x, 45], [x + 3, 70]]), np.full(3, 0.9))

    def find_people(self, image):
        bars = (np.flatnonzero(colour > 128) for colour in image[40].T)
        return [Detection(Box(bar.mean() - 3, 20, 6, 50), 0.9) for bar in bars if len(bar) > 7]


def place(person, frame):
    """Red and green cross at frame 25, green in front. Blue comes at frame 17 and leaves after frame 40."""
    return (50 + 2 * frame, 150 - 2 * frame, 220 if 17 <= frame <= 40 else None)[person]


@pytest.fixture(scope="module")
def bars(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bars")
    for frame in range(FRAMES):
        image = np.zeros((90, 250, 3), np.uint8)
        for person in range(3):
            if x := place(person, frame):
                image[15:76, x - 6 : x + 7] = 255 * np.eye(3)[person]
        cv2.imwrite(str(folder / f"{frame}.png"), image[..., ::-1])
    with open_video(folder) as media:
        yield media


def paths(sightings):
    sightings = list(sightings)
    assert [s[:2] for s in sightings] == sorted(s[:2] for s in sightings)
    found = {}
    for frame, person, _, seen in sightings:
        found.setdefault(person, {})[frame] = seen.xy[1, 0]
    return found


def follows(path, person):
    return all(abs(x - place(person, frame)) < 4 for frame, x in path.items())


def test_everyone_is_found_from_entry_to_exit_and_kept_through_a_crossing(bars):
    found = paths(follow(bars, Bars()))
    assert list(found) == [0, 1, 2]
    assert all(follows(found[person], person) for person in found)
    assert len(found[1]) == FRAMES and FRAMES - 7 <= len(found[0]) < FRAMES
    assert list(found[2]) == list(range(17, 41))


@pytest.mark.parametrize(("seed", "frames"), [(40, None), (5, range(35, 45)), (45, range(3, 10))])
def test_a_seed_is_followed_both_ways_under_its_own_number(bars, seed, frames):
    found = paths(follow(bars, Bars(), seeds={seed: {7: Box(place(0, seed) - 8, 12, 16, 66)}}, frames=frames))
    wanted = frames or range(FRAMES)
    assert list(found) == [7] and follows(found[7], 0)
    assert (min(found[7]), max(found[7])) == (wanted[0], wanted[-1])


def test_what_is_only_fairly_like_a_person_has_to_move_to_be_believed(bars):
    class Unsure(Bars):
        def observe(self, *arguments):
            seen = super().observe(*arguments)
            return seen._replace(confidence=0.6 * seen.confidence)

    assert list(paths(follow(bars, Unsure(), frames=range(32, 40)))) != []
    assert all(max(path.values()) < 200 for path in paths(follow(bars, Unsure(), frames=range(32, 40))).values())


@pytest.mark.parametrize(("colour", "people"), [(0, 1), (2, 2)])
def test_who_darts_off_after_a_moment_unseen_keeps_their_number_unless_they_look_different(tmp_path, colour, people):
    for frame in range(30):
        image, x = np.zeros((90, 250, 3), np.uint8), 30 if frame < 13 else 55 + 6 * (frame - 15)
        image[15:76, x - 6 : x + 7, colour * (frame > 13)] = 255 * (frame not in (13, 14))
        cv2.imwrite(str(tmp_path / f"{frame}.png"), image[..., ::-1])
    with open_video(tmp_path) as media:
        found = paths(follow(media, Bars()))
    assert (len(found), sum(map(len, found.values()))) == (people, 28)


@pytest.mark.parametrize(("entry", "searched"), [(99, [0, 12, 48, 61]), (27, [0, 12, 36, 48, 61])])
def test_a_calm_picture_is_searched_less_often_but_a_newcomer_is_not_missed(tmp_path, entry, searched):
    frames = []

    class Counting(Bars):
        def find_people(self, image):
            frames.append(int(image[0, 0, 0]))
            return super().find_people(image)

    for frame in range(62):
        image = np.zeros((90, 250, 3), np.uint8)
        image[0, 0], image[15:76, 30 + frame : 43 + frame, 0] = frame, 255
        image[15:76, 214:227, 2] = 255 * (frame >= entry)
        cv2.imwrite(str(tmp_path / f"{frame}.png"), image[..., ::-1])
    with open_video(tmp_path) as media:
        found = paths(follow(media, Counting()))
    assert sorted(frames) == searched
    assert list(found[0]) == list(range(62)) and list(found.get(1, [])) == list(range(entry, 62))


def test_the_number_of_threads_changes_nothing(monkeypatch):
    def sightings():
        with open_video(SAMPLE_DATA / "solo" / "video.mp4") as media:
            return [(*s[:3], s.observation.xy.tobytes()) for s in follow(media, builtin_model(), frames=range(28))]

    monkeypatch.setattr(parallel, "THREADS", 2)
    several = sightings()
    monkeypatch.setattr(parallel, "THREADS", 1)
    assert len(several) >= 28 and sightings() == several


def test_given_boxes_are_observed_as_they_are(bars):
    boxes = {3: {4: Box(50, 20, 10, 50)}, 9: {0: Box(5, 5, 9, 40)}, 400: {0: Box(5, 5, 9, 40)}}
    assert [s[:3] for s in follow(bars, Bars(), boxes=boxes)] == [(3, 4, boxes[3][4]), (9, 0, boxes[9][0])]
    assert not list(follow(bars, Bars(), boxes={}))


def test_stills_carry_nothing_over(bars):
    assert [s[:2] for s in follow(bars, Bars(), stills=True, frames=range(25, 26))] == [(25, 0), (25, 1)]


def test_following_can_be_cancelled(bars):
    progress = Progress()
    stream = follow(bars, Bars(), progress=progress)
    next(stream)
    progress.cancel()
    with pytest.raises(Cancelled):
        list(stream)


def test_the_two_figures_of_the_sample_keep_their_numbers():
    truth = load_poses(SAMPLE_DATA / "crossing" / "truth.csv")
    with open_video(SAMPLE_DATA / "crossing" / "video.mp4") as media:
        sightings = list(follow(media, builtin_model(), frames=range(48, 90)))
    pairs = set()
    for frame, person, _, seen in sightings:
        if abs(frame - 70) > 8:
            pairs.add((person, np.linalg.norm(truth.at(frame).xy - seen.xy, axis=-1).mean(1).argmin()))
    assert len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs}) == 2
    assert len(sightings) > 70
