"""Python's cycle collector, kept on the UI thread.

Left to itself it runs in whichever thread allocates, and a widget that is destroyed off the UI thread can crash Qt.
It would also stop the window for a third of a second to look through the compiler's long-lived objects.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 100
_WORTH_A_LOOK = 100  # new objects; few, because a small cycle can hold a whole frame
_MOST_SURVIVORS = 10_000
_TOO_MANY = 30_000  # to look through in a turn; they are a large file's records, which hold no cycles


class Collector(QTimer):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._survivors = 0
        gc.disable()
        gc.freeze()
        self.timeout.connect(self._collect)
        self.start(_INTERVAL_MS)

    def stop(self) -> None:
        super().stop()
        gc.collect()
        gc.enable()

    def _collect(self) -> None:
        new = gc.get_count()[0]
        if new < _WORTH_A_LOOK:
            return
        # Not counted with gc.get_objects(): that takes hold of tuples which another thread is still filling.
        self._survivors = max(self._survivors + new - (gc.collect() if new < _TOO_MANY else 0), 0)
        if self._survivors > _MOST_SURVIVORS:
            # So many are modules and compiled code, which need never be looked at again.
            gc.freeze()
            self._survivors = 0
