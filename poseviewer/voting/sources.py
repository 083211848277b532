"""Choose what sees people: a trained model, the network, or both."""

import errno
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.voting.combined import Combined
from poseviewer.voting.model import Model, builtin_model, load_model
from poseviewer.voting.network import Network
from poseviewer.voting.network_files import download_path, holds_networks

Source = Model | Network | Combined


def load_source(path: StrPath | Sequence[StrPath] | None = None) -> Source:
    """A trained model, the network (a .task file or a folder), or one of each together.

    Without a path it is the network if that has been downloaded, and otherwise the built-in model.
    """
    paths = [path] if isinstance(path, str | PathLike) else list(path or ())
    if not paths:
        return downloaded_network() or builtin_model()
    for one in paths:
        if not Path(one).exists():
            raise FileNotFoundError(errno.ENOENT, "No such file or folder", str(one))
    networks = [Network(one) for one in paths if holds_networks(one)]
    models = [load_model(one) for one in paths if not holds_networks(one)]
    if max(len(networks), len(models)) > 1:
        raise InputError("only one trained model and one network can be used together", paths[-1])
    return Combined(networks[0], models[0]) if networks and models else networks[0] if networks else models[0]


def downloaded_network() -> Network | None:
    if not download_path().is_file():
        return None
    try:
        return Network(download_path())
    except InputError as error:
        raise InputError(f"{error.cause}; run `poseviewer download` to fetch it again", error.path) from error
