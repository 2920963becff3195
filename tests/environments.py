"""A throw-away virtual environment layered over ours, so that tests can really install plugins."""

import json
import shutil
import site
import subprocess
import venv
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin" / "python"
        (self.packages,) = folder.glob("lib/*/site-packages")
        (self.packages / "base.pth").write_text(
            f"import site; site.addsitedir({site.getsitepackages()[0]!r})"
        )

    def run(self, module, *arguments, cwd=None):
        command = [self.python, "-P", "-m", module, *map(str, arguments)]
        return subprocess.run(command, cwd=cwd, input="", capture_output=True, text=True)

    def succeed(self, module, *arguments, cwd=None):
        result = self.run(module, *arguments, cwd=cwd)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def answer(self, *arguments):
        """The envelope of a `memoryguard` command, which must be all that it prints."""
        return json.loads(self.run("memoryguard_hooks", *arguments, "--json").stdout)

    def cli(self, *arguments):
        answer = self.answer(*arguments)
        assert answer["ok"], answer
        return answer["data"]

    def pip_install(self, package):
        """Install offline from a copy, since a build leaves files behind. Returns the copy."""
        copy = shutil.copytree(package, self.folder / "src" / package.name)
        offline = ["--no-build-isolation", "--no-index", "--no-cache-dir", "--disable-pip-version-check"]
        self.succeed("pip", "install", *offline, copy)
        return copy


def write_distribution(folder, name, source):
    """A one-module plugin, as an installer would leave it in `folder`."""
    module = f"memoryguard_{name}"
    (folder / f"{module}.py").write_text(source)
    info = folder / f"{module}-1.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: memoryguard-{name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[memoryguard]\n{name} = {module}\n")
