"""What the benchmarks share: the real clips, timing, tables and peers' environments."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
DATA = CHECKOUT.parent / "shared" / "data"
CLIPS = DATA / "clips"
# Each peer is installed in a folder of its own under this one.
PEERS = CHECKOUT / ".peers"


def clips(pattern: str) -> list[Path]:
    found = sorted(CLIPS.glob(pattern))
    if not found:
        raise SystemExit(f"no clip matches {pattern} in {CLIPS}")
    return found


def media_of(clip: Path) -> Path:
    return clip / "frames" if (clip / "frames").is_dir() else clip / "video.mp4"


def true_fps(clip: Path) -> float | None:
    """The parkour files' headers give the wrong rate."""
    return 25.0 if clip.name.startswith("parkour") else None


def median_seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """The median time of `work`, after one run that warms caches and compiles."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print()
