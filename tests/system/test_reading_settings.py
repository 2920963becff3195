import subprocess
import sys

import pytest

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
