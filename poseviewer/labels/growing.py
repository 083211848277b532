"""An array that is built a part at a time, without ever being in memory twice."""

import numpy as np


class Growing:
    """Parts of one type and row shape. Room for `expected` rows is reserved, which costs nothing until it is used."""

    def __init__(self, expected: int = 0) -> None:
        self._expected = expected
        self._array = np.empty(0)
        self._used = 0

    def __len__(self) -> int:
        return self._used

    def add(self, part: np.ndarray) -> None:
        stop = self._used + len(part)
        if not self._used:
            self._array = np.empty((max(stop, self._expected), *part.shape[1:]), part.dtype)
        elif stop > len(self._array):
            self._resize(stop + stop // 8)
        self._array[self._used : stop] = part
        self._used = stop

    def take(self) -> np.ndarray:
        """All that was added. This is left empty."""
        self._resize(self._used)
        array, self._array, self._used = self._array, np.empty(0), 0
        return array

    def _resize(self, rows: int) -> None:
        # The system moves a large block's pages, not its bytes. No view of the array is ever handed out.
        self._array.resize((rows, *self._array.shape[1:]), refcheck=False)
