"""What a landmark's name means, however a tool spells it."""

import re
from collections.abc import Iterable, Sequence

from poseviewer.body.skeleton import Skeleton

_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_SIDE_FIRST = re.compile(r"(left|right|[lr](?=shoulder|elbow|wrist|hand|hip|knee|ankle|foot|eye|ear|heel|toe))(.+)")


def plain_name(name: str) -> str:
    """ "LBigToe", "big toe l" and "Left_Big_Toe" are all "left_bigtoe"."""
    words = [word.casefold() for word in _WORD.findall(name)]
    for place in (0, -1) if len(words) > 1 else ():
        if words[place] in _SIDES:
            return f"{_SIDES[words.pop(place)]}_{''.join(words)}"
    joined = "".join(words)
    sided = _SIDE_FIRST.fullmatch(joined)
    return f"{_SIDES[sided[1]]}_{sided[2]}" if sided else joined or name


def named_skeleton(name: str, landmarks: Sequence[str], limbs: Iterable[Sequence[int]] = ()) -> Skeleton:
    """A skeleton whose left/right pairs are read from the names. Repeated limbs and loops are left out."""
    index = {plain_name(landmark): i for i, landmark in enumerate(landmarks)}
    twins = ((i, "right" + key.removeprefix("left")) for key, i in index.items() if key.startswith("left_"))
    joined = {frozenset((a, b)): (int(a), int(b)) for a, b in limbs if a != b}
    pairs = tuple((left, index[right]) for left, right in twins if right in index)
    return Skeleton(name, tuple(landmarks), tuple(joined.values()), pairs)
