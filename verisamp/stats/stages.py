"""Spending a false-alarm level over looks at growing samples."""

from collections.abc import Iterator

from scipy.special import stdtrit

GROWTH = 4


def share(alpha: float, look: int) -> float:
    """The level for look 1, 2, ...; however many there are, the levels sum to less than alpha."""
    return alpha / (look * (look + 1))


def looks(alpha: float, first: int, most: int) -> Iterator[tuple[int, float]]:
    """Sample sizes `first`, 4 `first`, ... up to `most`, each with its `share` of alpha."""
    size, look = first, 1
    while size <= most:
        yield size, share(alpha, look)
        size, look = size * GROWTH, look + 1


def critical(alpha: float, replicates: int, comparisons: int = 1) -> float:
    """Standard errors that any of some means of normal replicates strays past with probability at most alpha."""
    return float(-stdtrit(replicates - 1, alpha / (2 * comparisons)))
