"""`memoryguard completion`."""

import click

from .output import json_option, show


@json_option
@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and options in SHELL.

    \b
    bash, in ~/.bashrc:
      eval "$(memoryguard completion bash)"
    zsh, in ~/.zshrc:
      autoload -Uz compinit && compinit
      eval "$(memoryguard completion zsh)"
    fish, once:
      mkdir -p ~/.config/fish/completions
      memoryguard completion fish > ~/.config/fish/completions/memoryguard.fish
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    root = click.get_current_context().find_root().command
    script = completer(root, {}, "memoryguard", "_MEMORYGUARD_COMPLETE").source()
    show({"script": script}, script)


COMMANDS = [completion]
