"""A repository's remotes, each in one spelling: `host[:port]/path` without credentials, or a local path."""

import os
import re
from urllib.parse import quote, unquote

from ..text import git_config
from .checkouts import Checkout, storable

_USUAL_PORTS = {"http": "80", "https": "443", "git": "9418", "ssh": "22"}
# Other doors of the same service.
_HOSTS = {
    "ssh.github.com": "github.com",
    "www.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}
_AZURE = (
    r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+)/([^/]+)/([^/]+)",
    r"dev\.azure\.com/([^/]+)/(?:([^/]+)/)?_git/([^/]+)",
    r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(?:([^/]+)/)?_git/([^/]+)",
)


def of(checkout: Checkout) -> dict[str, str]:
    """By name. The repository's own comes first: `origin`, or else the first that is not `upstream`."""
    config = git_config.read(checkout.git_directory) if checkout.git_directory else {}
    named = git_config.subsections(config, "remote", "url")
    folder, last = os.path.split(checkout.git_directory)
    folder = folder if last == ".git" else checkout.git_directory  # The same from every worktree.
    return {
        name: storable(normalized(_rewritten(named[name][0], config), folder))
        for name in sorted(named, key=lambda name: (name != "origin", name == "upstream"))
        if named[name][0]
    }


def own(checkout: Checkout) -> str:
    return next(iter(of(checkout).values()), "")


def _rewritten(url: str, config: git_config.Config) -> str:
    """The longest `insteadOf` that fits wins."""
    bases = git_config.subsections(config, "url", "insteadof")
    fitting = [(start, base) for base, starts in bases.items() for start in starts if url.startswith(start)]
    start, base = max(fitting, key=lambda pair: len(pair[0]), default=("", ""))
    return base + url.removeprefix(start)


def normalized(url: str, folder: str) -> str:
    """One spelling for all the addresses of a repository. A relative path starts from `folder`."""
    if amazon := re.fullmatch(r"codecommit(?:::([\w-]+))?://(?:([^@/]+)@)?([^@/]+)", url):
        region, profile, name = amazon.groups("")
        # A profile stands for an account, and each account has its own names.
        host = f"git-codecommit.{region or 'default'}.amazonaws.com"
        return f"{host}/v1/repos/{f'{profile}/' * bool(profile)}{name}".lower()
    if url.startswith("ext::"):  # A command line, which may hold anything.
        from hashlib import sha256

        return f"localhost/{sha256(os.fsencode(url)).hexdigest()[:16]}"
    url = re.sub(r"^[\w+.-]+::", "", url)  # A helper's name, before the address that it is given.
    # A password can hold a slash, and then looks like a port.
    url = re.sub(r"^(https?://)[^/@:]*:[^@]*@", r"\1", url) if "/@" not in url else url
    if parts := re.fullmatch(r"([\w+.-]+)://(?:[^/]*@)?(\[[^]/]*\]|[^/:]*)(?::(\d*))?(/.*)?", url, re.DOTALL):
        scheme, host, port, path = parts.groups("")
        scheme = "ssh" if "ssh" in scheme else scheme.lower()
        return _local(unquote(path), folder) if scheme == "file" else _served(scheme, host, port, path)
    if "://" in url:  # A password that holds a slash, say. Whatever comes before the host is left out.
        return _served("", "", "", url.partition("://")[2].rpartition("@")[2]).lstrip("/")
    # One letter before the colon is a drive.
    if parts := re.fullmatch(r"(?:[^/\\]*@)?(\[[^]/]*\]|[^/\\:]{2,}):(.*)", url, re.DOTALL):
        return _served("ssh", parts[1], "", parts[2])
    return _local(url, folder)


def _local(path: str, folder: str) -> str:
    return os.path.realpath(os.path.join(folder, path.replace("\0", ""))).removesuffix(f"{os.sep}.git")


def _served(scheme: str, host: str, port: str, path: str) -> str:
    if scheme == "ssh":
        from ..text.ssh_config import destination

        real, its_port = destination(host)
        # A full name that is only routed through an address or a tunnel is still the better name.
        if real != host and ("." not in host or re.search(r"\.[a-zA-Z]+$", real)):
            host, port = real, port or its_port
    host = host.lower()
    if port not in ("", _USUAL_PORTS.get(scheme)) and host not in _HOSTS:
        host += f":{port}"
    path = re.split("[?#]", path)[0].strip("/").lower().removesuffix(".git").rstrip("/")
    return canonical(f"{host}/{path}")


def canonical(remote: str) -> str:
    """The spelling of an address that has no scheme, as 0.1.0 also stored them."""
    host, _, path = unquote(remote).lower().partition("/")
    path = re.sub(r"[\s@%]", lambda found: quote(found[0]).lower(), path)
    remote = f"{_HOSTS.get(host, host)}/{path}"
    for form in _AZURE:
        if parts := re.fullmatch(form, remote):
            return f"dev.azure.com/{parts[1]}/{parts[2] or parts[3]}/_git/{parts[3]}"
    return remote


def is_portable(remote: str) -> bool:
    """Whether it means the same on another machine."""
    host, _, path = remote.partition("/")
    local = re.fullmatch(r"(localhost|127\.[\d.]+|\[::1\])(:\d+)?|.:|.*\\.*", host)
    # 0.1.0 could leave the end of a password before an `@`.
    return bool(host and path and not local and "@" not in remote)


def name(remote: str) -> str:
    return re.split(r"[/\\]", remote)[-1].removesuffix(".git").lower()


def akin(one: str, other: str) -> bool:
    """Whether two remotes could be one repository, as only a common history can then show.

    A server's SSH port is not in its HTTPS address, and 0.1.0 stored no ports and resolved no aliases.
    """
    (first, path), (second, other_path) = sorted(map(_host_and_path, (one, other)), key=lambda p: len(p[0]))
    one_is_alias = ("." in first) != ("." in second)
    return path == other_path and (
        first == second or one_is_alias or second.startswith((f"{first}:", f"{first}-"))
    )


def _host_and_path(remote: str) -> tuple[str, str]:
    host, _, path = canonical(remote).partition("/")
    return host, path.removeprefix("scm/")  # Which Bitbucket Server puts before HTTPS paths.
