from memoryguard_continue import Continue

from memoryguard_hooks import Setup
from memoryguard_hooks.testing import ProviderConformance


class TestContinueWithABlockFile(ProviderConformance):
    name = "continue"


class TestContinueWithItsYamlConfig(ProviderConformance):
    name = "continue"

    def prepare(self):
        super().prepare()
        config = "name: Mine  # Keep this.\nversion: 1.0.0\nschema: v1\nmodels: []\n"
        (self.home / ".continue" / "config.yaml").write_text(config)


def test_config_yaml_is_never_created_beside_config_json(fake_home, monkeypatch):
    monkeypatch.setenv("CONTINUE_GLOBAL_DIR", str(fake_home))
    (fake_home / "config.json").write_text('{"models": []}')
    files = Setup(Continue(), str(fake_home / "data"), "").files()
    assert [file.path for file in files] == [
        str(fake_home / "mcpServers" / "memoryguard.yaml"),
        str(fake_home / "rules" / "memoryguard.md"),
    ]
