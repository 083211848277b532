"""Counts and lists, as messages give them."""

from collections.abc import Iterable
from itertools import islice


def counted(count: int, thing: str, things: str = "") -> str:
    """Such as "1 frame" and "1,200 frames". `things` is the plural where an s does not make it."""
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"


def listed(items: Iterable[object], most: int = 10) -> str:
    """The first few, with an ellipsis if there are more."""
    texts = [str(item) for item in islice(items, most + 1)]
    return ", ".join(texts[:most] + ["…"] * (len(texts) > most))
