"""`memoryguard demo`: two hosts share a memory in a throw-away home."""

import click

from memoryguard_hooks import Context, MemoryGuardError, ShellCommand, command, help_section, hookimpl, show


@command("demo")
def demo(context: Context) -> None:
    """Show a correction noticed, a call stopped and a hand-off, in a throw-away home. It needs no host."""
    from .story import play

    steps = play()
    lines = []
    for number, step in enumerate(steps, 1):
        lines.append(f"\n{number}. {step['title']}")
        for who, text in step["saw"].items():
            lines += [f"   {who}:", *(f"     | {line}".rstrip() for line in text.splitlines())]
    if failed := [step["title"] for step in steps if not step["worked"]]:
        report = "\n".join(lines)
        raise MemoryGuardError(
            "demo_failed", f"A step went wrong: {failed[0]} Reinstall the package.\n{report}"
        )
    show(steps, *lines, "\nThe throw-away home is gone. For real use: memoryguard setup")


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    return help_section("Set up", demo)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    return [ShellCommand("demo", "nothing")]
