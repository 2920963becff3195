"""Programs that run the command which follows their own options, and how to get past them."""

import os

KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do"}
SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
WINDOWS_SHELLS = {"powershell": "powershell", "pwsh": "powershell", "cmd": "cmd"}  # With their grammars.
SCRIPT_RUNNERS = {*SHELLS, "python", "node", "php"}
_ANY = -1  # Of operands: the command starts only after `--`, `-c` or the like.
_VERSIONED = ("python", "pip")
_OTHER_NAMES = {
    name: names.split()[0]
    for names in (
        *("python py", "node nodejs", "yarn yarnpkg", "gradle gradlew", "mvn mvnw", "make gmake", "sed gsed"),
        *("awk gawk", "apt apt-get", "pytest py.test", "docker docker-compose", "bundle bundler", "source ."),
        *(
            "fly flyctl",
            "composer composer.phar",
            "serverless sls",
            "cdk aws-cdk",
            "mkfs mkfs.ext4 mkfs.xfs mkfs.vfat",
        ),
    )
    for name in names.split()
}


class Wrapper:
    def __init__(self, valued: str = "", operands: int = 0, idle: str = "") -> None:
        self.valued = valued  # Its options that take the next word.
        self.operands = operands  # Words of its own before the command, such as a duration or a lock.
        self.idle = idle  # Options with which no command follows.


_UV = (
    "--with -w --with-editable --with-requirements --from --python -p --project --directory --package "
    "--extra --group --only-group --no-group --env-file --index --index-url --cache-dir --config-file"
)
_NODE = "-p --package --workspace --prefix -C --dir --cwd -F --filter --registry"
_GROUPS = {
    "builtin nohup setsid unbuffer chronic busybox corepack source . wsl": Wrapper(),
    "powershell pwsh": Wrapper("-ExecutionPolicy -ep -WindowStyle -WorkingDirectory"),
    "microk8s fvm dbus-run-session entr unshare systemd-run winpty": Wrapper(),
    "sudo doas": Wrapper("-u --user -g --group -D --chdir -p -h -C -R -T -U", idle="-l -e"),
    "env cross-env": Wrapper("-u --unset -C --chdir"),
    "command": Wrapper(idle="-v -V"),
    "exec": Wrapper("-a"),
    "time": Wrapper("-f -o"),
    "nice ionice": Wrapper("-n -c --adjustment"),
    "stdbuf": Wrapper("-i -o -e"),
    "timeout gtimeout": Wrapper("-s --signal -k --kill-after", 1),
    "taskset chrt": Wrapper(operands=1),
    "flock": Wrapper("-w --timeout -E", 1),
    "tmux": Wrapper("-s -t -n -c -L -S", 1),
    "xargs parallel": Wrapper("-I -n -P -L -d -a -s -E -j --max-args --max-procs --jobs"),
    "watch": Wrapper("-n --interval"),
    "caffeinate": Wrapper("-t -w"),
    "strace": Wrapper("-e -o -p -s"),
    "screen": Wrapper("-S"),
    "xvfb-run": Wrapper("-s -n"),
    "hyperfine": Wrapper("-w --warmup -r --runs"),
    "dotenv": Wrapper("-e -f -c -v"),
    "su script nix-shell": Wrapper(operands=_ANY),
    "sh bash zsh dash ksh": Wrapper("-o -O", idle="-n -s -"),
    "python": Wrapper("-W -X", idle="-c -"),
    "node": Wrapper("-r --require --import --loader --env-file", idle="-e --eval -p --print -c --check -"),
    "php": Wrapper("-d -c", idle="-r -l -S"),
    "npx pnpx bunx": Wrapper(_NODE),
    "uvx": Wrapper(_UV),
}
_AFTER_A_SUBCOMMAND = {
    "uv": ("run, tool run", Wrapper(_UV)),
    "npm": ("exec, x", Wrapper(f"{_NODE} -w")),
    "pnpm yarn bun": ("exec, dlx, x", Wrapper(_NODE)),
    "poetry pdm hatch pipenv pipx pixi rye": ("run", Wrapper("-C --directory -e --environment --spec")),
    "conda mamba micromamba": ("run", Wrapper("-n --name -p --prefix --cwd")),
    "bundle rbenv pyenv asdf composer": ("exec", Wrapper()),
    "mise aws-vault doppler op dotenvx": ("exec, x, run", Wrapper(operands=_ANY)),
    "direnv": ("exec", Wrapper(operands=1)),
    "rustup": ("run", Wrapper(operands=1)),
    "nix": ("develop, shell", Wrapper(operands=_ANY)),
    "coverage": ("run", Wrapper("--source --rcfile")),
    "git": ("bisect run, submodule foreach", Wrapper()),
}
_WRAPPERS = {
    **{name: ("", wrapper) for names, wrapper in _GROUPS.items() for name in names.split()},
    **{name: entry for names, entry in _AFTER_A_SUBCOMMAND.items() for name in names.split()},
}
# Its command runs on another machine, so it is not among those that are seen through.
SSH = Wrapper("-p -i -o -l -F -J -L -R -D", operands=1)
_STARTS_THE_COMMAND = ("-c", "--command", "--run")


def spelled(word: str) -> str:
    """The program that `word` starts, without its folder, extension or version: `prisma` for `prisma@5`."""
    name = os.path.basename(word).rpartition("\\")[2].lower().removesuffix(".exe").removesuffix(".cmd")
    return name.partition("@")[0] or name


def usual(name: str) -> str:
    """One name for a program that has several, such as `pip` for `pip3.12`."""
    stem = name.rstrip("0123456789.")
    return stem if stem in _VERSIONED else _OTHER_NAMES.get(name, name)


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def starts(words: list[str]) -> list[int]:
    """Where each program's name stands in a simple command: its wrappers', and last the real one's."""
    found: list[int] = []
    at: int | None = 0
    while at is not None and at < len(words):
        if words[at] in KEYWORDS or is_assignment(words[at]):
            at += 1
            continue
        found.append(at)
        entry = _WRAPPERS.get(usual(spelled(words[at])))
        at = past(words, at, entry[1], entry[0]) if entry else None
    return found


def past(words: list[str], start: int, wrapper: Wrapper, subcommands: str = "") -> int | None:
    """Where the command of the wrapper at `start` begins, or None if it runs none."""
    valued, idle, operands = wrapper.valued.split(), wrapper.idle.split(), wrapper.operands
    awaited = [each.split() for each in subcommands.split(", ") if each]
    at = start + 1
    while at < len(words):
        word = words[at]
        if word.startswith("-") and word[1:].isalpha() and word[:2] not in valued and word not in valued:
            word = f"-{word[-1]}"  # Of joined options, only the last can take a word.
        if word in idle or word in ("--help", "--version"):
            return None
        if word in valued:
            at += 1
        elif not awaited and (word == "--" or (operands < 0 and word in _STARTS_THE_COMMAND)):
            operands = max(operands, 0)
        elif word.startswith("-"):
            pass
        elif awaited:
            awaited = [rest for first, *rest in awaited if first == word]
            if not awaited:
                return None
            awaited = awaited if all(awaited) else []
        elif not operands:
            return at
        else:
            operands -= 1
        at += 1
    return None
