"""What the two checks for linear time share. Both compare a text with one 4 times as long."""

import signal
import time
from collections.abc import Callable

WORST = 9  # Linear is 4, and quadratic 16.


def cpu_seconds(patience: float, work: Callable[..., object], *arguments: object) -> float:
    """The processor time that `work` takes, or infinity if it had to be stopped."""
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    started = time.thread_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, patience)
    try:
        work(*arguments)
    except KeyboardInterrupt:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - started
