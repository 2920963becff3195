import pytest

from support import Actor, repository


@pytest.fixture
def blog(user, scratch_home):
    """Codex, in another project."""
    return Actor("codex", repository(scratch_home / "blog"))


@pytest.fixture
def everywhere(user, scratch_home):
    """The user outside any project, as in the console's All projects."""
    return Actor(cwd=scratch_home)
