"""Fetch the BlazePose networks into the user's cache. Callers ask the user first."""

from pathlib import Path

from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.network_files import download_path

URL = (
    "https://storage.googleapis.com/mediapipe-models/pose_landmarker/pose_landmarker_full/float16/1/"
    "pose_landmarker_full.task"
)
SIZE = 9_398_198
SHA256 = "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1"
_TIMEOUT_SECONDS = 30


def question() -> str:
    """What to ask before downloading."""
    return (
        f"Download Google's BlazePose networks ({SIZE / 1e6:.1f} MB, Apache-2.0 licence) from {URL} into "
        f"{download_path().parent}? They find people without any labels. None of your data is sent."
    )


def is_downloaded() -> bool:
    """Whether the bundle is in the cache, and whole."""
    import pooch

    return download_path().is_file() and pooch.file_hash(str(download_path())) == SHA256


def download_network(progress: Progress = SILENT) -> Path:
    """The path of the bundle, which appears only once it is whole and has the known checksum."""
    import pooch

    target = download_path()
    if is_downloaded():
        return target
    downloader = pooch.HTTPDownloader(progressbar=_Meter(progress), chunk_size=2**16, timeout=_TIMEOUT_SECONDS)
    progress.update(0, "Downloading the network")
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(URL, f"sha256:{SHA256}", target.name, target.parent, downloader=downloader)
    except InputError:
        raise
    except OSError as error:
        if error.filename:
            raise
        response = getattr(error, "response", None)
        cause = "the connection failed" if response is None else f"the server answered {response.status_code}"
        raise InputError(f"{cause}; everything but the network works without it", URL) from error
    except ValueError as error:
        raise InputError("what arrived has the wrong checksum, so it was thrown away", URL) from error
    return target


class _Meter:
    """The part of a tqdm bar that pooch uses."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._received = progress, 0
        self.total = SIZE

    def update(self, count: int) -> None:
        self._received += count
        if self._received > 4 * SIZE:
            raise InputError("the server sends far more than the file's known size", URL)
        self._progress.update(min(self._received / SIZE, 1))

    def reset(self) -> None:
        self._received = 0

    def close(self) -> None:
        """The caller's progress outlives the download."""
