"""Where the hook script of 0.1.0 starts. An editable install keeps that script when its checkout is updated.

Nothing in the package imports this. It finds the door as a script does, by name.
"""

from importlib import import_module

main = import_module("memoryguard_hooks.hook.process").main
