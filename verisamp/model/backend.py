"""What a back end provides."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from verisamp.trace import Kernel, Launch

LANES = 32  # every buffer's number of chains is a multiple of this

Launcher = Callable[[Launch, Any, Any], None]


@runtime_checkable
class Backend(Protocol):
    """Runs kernels. Import heavy libraries inside the methods: every command loads every plugin."""

    @property
    def name(self) -> str: ...

    @property
    def compiles(self) -> bool:
        """If so, a kernel that calls untraced Python goes to the `numpy` back end in its place."""

    @property
    def speed(self) -> float:
        """Roughly the `Kernel.cost` done in a second by one launch. It keeps launches short, for Ctrl-C."""

    def arrays(self) -> Any:
        """NumPy, or a module like CuPy, to make its buffers. Raise `InputError` if it cannot run here."""

    def width(self, kernel: Kernel) -> int:
        """The most chains that a launch on a device should take, or 0 to run a launch on each of the host's threads."""

    def load(self, kernel: Kernel) -> Launcher:
        """A function `(launch, source, target)` of C-ordered float64 buffers with shape (rows, chains).

        It returns once the work is done.
        """
