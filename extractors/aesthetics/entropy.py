"""The mean entropy of the grey levels around each pixel."""

import numpy as np

from fx.extractors.aesthetics.kernel import kernel

_REACH = 4
_COUNTS = np.arange((2 * _REACH + 1) ** 2 + 2)
_LOG2 = np.log2(np.maximum(_COUNTS, 1))
# What a level's count c adds to the sum of c log2 c as it grows by one: in fixed point, so that nothing drifts.
_UNIT = 1 << 32
_GAINS = np.diff(np.rint(_COUNTS * _LOG2 * _UNIT)).astype(np.int64)
# The windows of three rows overlap so much that the middle one speaks for them, if there are many.
_ROW_STEP, _MANY_ROWS = 3, 192


def local_entropy(grey: np.ndarray) -> float:
    """In bits, over 9 x 9 windows clipped at the borders."""
    height = len(grey)
    rows = np.arange(height)
    if height >= _MANY_ROWS:
        rows = rows[(rows % _ROW_STEP == 0) | (rows < _REACH) | (rows >= height - 1 - _REACH)]
    means = np.empty(len(rows))
    _row_entropies(np.ascontiguousarray(grey.T), rows, np.empty(256, np.uint32), means)
    return max(0.0, np.interp(np.arange(height), rows, means).mean())


@kernel
def _row_entropies(columns: np.ndarray, rows: np.ndarray, counts: np.ndarray, means: np.ndarray) -> None:
    """A histogram slides along each row. With n pixels in it, the entropy is log2 n - sum(c log2 c) / n."""
    width, height = columns.shape
    for i in range(len(rows)):
        top, bottom = np.uintp(max(0, rows[i] - _REACH)), np.uintp(min(height, rows[i] + _REACH + 1))
        for level in range(256):
            counts[level] = 0
        n, weighted, total = 0, 0, 0.0
        for x in range(-_REACH, width):
            if x > _REACH:
                for y in range(top, bottom):
                    level = columns[x - _REACH - 1, y]
                    counts[level] -= 1
                    weighted -= _GAINS[counts[level]]
                    n -= 1
            if x + _REACH < width:
                for y in range(top, bottom):
                    level = columns[x + _REACH, y]
                    weighted += _GAINS[counts[level]]
                    counts[level] += 1
                    n += 1
            if x >= 0:
                total += _LOG2[n] - weighted / (n * _UNIT)
        means[i] = total / width
