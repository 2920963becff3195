import subprocess
import sys

import pytest

from memoryguard_hooks.system.settings import MODE, Settings
from support import data

COUNTING = """
import sys
from memoryguard_hooks.__main__ import main

sys.addaudithook(lambda event, args: event == "open" and print("opened", args[0], file=sys.stderr))
main()
"""


@pytest.mark.parametrize("command", ["memory list", "memory search tabs", "knowledge list", "--help"])
def test_a_command_reads_the_settings_file_once(user, command):
    (data() / "settings.toml").write_text("[hooks]\nrecall = false\n")
    done = subprocess.run([sys.executable, "-c", COUNTING, *command.split()], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count(f"opened {data() / 'settings.toml'}\n")) == (0, 1)


@pytest.mark.parametrize("cache", [None, "", "7", "[1, 2, 3]", "[" * 100_000], ids=range(5))
@pytest.mark.parametrize("more", ["", "since = 2020-01-01\n"])
def test_the_file_counts_whatever_its_cache_holds(tmp_path, cache, more):
    for mode in ("observe", "enforce", "observe"):  # Of one length, and written within one tick.
        (tmp_path / "settings.toml").write_text(f'[hooks]\nmode = "{mode}"\n{more}')
        if cache is not None:
            (tmp_path / "settings.cache").write_text(cache)
        for settings in (Settings(str(tmp_path)), Settings(str(tmp_path))):
            assert (settings[MODE], settings.error) == (mode, None)
