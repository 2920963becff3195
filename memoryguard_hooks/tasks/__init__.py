"""Background work: the register of tasks, which the worker door runs."""
