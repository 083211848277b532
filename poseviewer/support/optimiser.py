"""Adam in the eigenbasis of each matrix's gradients (SOAP), which needs far fewer steps than Adam alone."""

import numpy as np

_MOMENTUM, _MEMORY = 0.92, 0.99
_DECAY = 0.02


class Soap:
    """Updates one matrix in place."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix
        self._mean, self._square = np.zeros_like(matrix), np.zeros_like(matrix)
        self._scatter = [np.zeros((size, size), np.float32) for size in matrix.shape]
        self._left, self._right = (np.eye(size, dtype=np.float32) for size in matrix.shape)
        self._steps = 0

    def step(self, gradient: np.ndarray, rate: float) -> None:
        early = self._steps < 40
        if early or self._steps % 3 == 0:
            for scatter, side in zip(self._scatter, (gradient, gradient.T), strict=True):
                scatter += 0.05 * (side @ side.T - scatter)
        if self._steps % (8 if early else 40) == 0:
            self._turn_bases()
        self._steps += 1
        turned = self._left.T @ gradient @ self._right
        self._mean += (1 - _MOMENTUM) * (turned - self._mean)
        self._square += (1 - _MEMORY) * (turned * turned - self._square)
        unbiased = (1 - _MEMORY**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        update = self._mean * (rate * unbiased) / (np.sqrt(self._square) + 1e-9)
        self._matrix *= 1 - rate * _DECAY
        self._matrix -= self._left @ update @ self._right.T

    def _turn_bases(self) -> None:
        left, right = (np.linalg.eigh(scatter)[1] for scatter in self._scatter)
        to_left, to_right = left.T @ self._left, self._right.T @ right
        self._mean = to_left @ self._mean @ to_right
        self._square = to_left**2 @ self._square @ to_right**2
        self._left, self._right = left, right
