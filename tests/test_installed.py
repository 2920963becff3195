from installed import contents, install, install_quickly

from support import Actor


def test_a_copied_installation_is_what_the_installer_would_write(tmp_path_factory, monkeypatch):
    def home_after(set_up, home):
        home.mkdir()
        monkeypatch.setenv("HOME", str(home))
        set_up()
        assert [each["agent_instance_id"] for each in Actor().binding_list()] == ["claude", "codex"]
        # A store differs in its ids and times.
        found = {name: each for name, each in contents(home).items() if not name.endswith(".db")}
        home.rename(tmp_path_factory.mktemp("used") / "home")
        return found

    first, second = (tmp_path_factory.mktemp("homes") / "home" for _ in range(2))
    home_after(install_quickly, first)
    assert home_after(install_quickly, second) == home_after(install, second)
