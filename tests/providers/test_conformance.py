"""Our providers run the suite that we ship for other people's."""

import pytest

from memoryguard_hooks.testing import ProviderConformance

pytestmark = pytest.mark.slow


class TestClaude(ProviderConformance):
    name = "claude"


class TestCodex(ProviderConformance):
    name = "codex"

    def write_payload(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+Builds use Bazel.\n*** End Patch\n"
        return super().write_payload(path) | {"tool_name": "apply_patch", "tool_input": {"command": patch}}


class TestCursor(ProviderConformance):
    name = "cursor"


class TestTrae(ProviderConformance):
    name = "trae"
