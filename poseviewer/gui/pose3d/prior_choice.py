"""The prior that estimates from the window use."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from poseviewer.gui.dialogs import ask_for_file
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import choice, form
from poseviewer.priors.prior import SUFFIX, load_prior

KIND_TITLES = {"examples": "Example poses", "splines": "Pose splines", "graph": "Pose graph"}

_OPEN = ""


def prior_title(prior: str) -> str:
    return KIND_TITLES.get(prior) or Path(prior).name


def use_prior_file(state: AppState, path: Path) -> None:
    """It is chosen only once it has been read."""
    state.jobs.start(
        "choose a prior",
        lambda _: load_prior(path),
        lambda _: state.change_settings(prior=str(path.absolute())),
        title="Opening the prior",
    )


class PriorChoice(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        priors = {title: kind for kind, title in KIND_TITLES.items()} | {"From a file…": _OPEN}
        self.prior = choice(priors, self._choose, "The poses that the swarm tries, and the joint statistics")
        self.setLayout(form(("Prior", self.prior)))
        state.settings_changed.connect(self._show)
        self._show()

    def _choose(self, prior: str) -> None:
        self._show()
        if prior in KIND_TITLES:
            self.state.change_settings(prior=prior)
        elif path := prior or ask_for_file(self, self.state, "Prior", [SUFFIX]):
            use_prior_file(self.state, Path(path))

    def _show(self) -> None:
        settings = self.state.settings
        if self.prior.findData(settings.prior) < 0:
            self.prior.insertItem(self.prior.count() - 1, prior_title(settings.prior), settings.prior)
        self.prior.setCurrentIndex(self.prior.findData(settings.prior))
