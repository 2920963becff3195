"""`memoryguard relay`, and the `portal` commands that make this machine one of a relay's devices."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.asking import ask, may_ask, yes_option
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.system.extras import extra_missing
from memoryguard_hooks.text.times import local

if TYPE_CHECKING:
    from types import ModuleType

    from .store import Store

DEFAULT_PORT = 7342


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise extra_missing("relay") from error


@command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs --public-url.")
@click.option("--public-url", metavar="URL", help="The https:// address of the reverse proxy in front.")
def serve(context: Context, port: int, host: str, public_url: str | None) -> None:
    """Pass remote clients' requests on to their users' devices, until Ctrl+C."""
    import logging

    with _needing_the_extra():
        from .server import Relay

    logging.disable()  # A library's complaint can quote a request. Our own log keeps no such text.
    with Relay(context.home, port, host, public_url) as server:
        origin = server.url.removesuffix("/mcp")
        show(
            {"url": server.url, "relay": origin, "listening": server.address},
            f"Listening at:        {server.address}",
            f"Address for clients: {server.url}",
            "Make an account with `memoryguard relay account add NAME`.",
            f"On each device, run `memoryguard portal register {origin}`.",
        )
        server.wait()
    click.echo("The relay has stopped, as the plugin portal was switched off.", err=True)


@contextmanager
def _accounts(context: Context) -> Iterator[tuple["ModuleType", "Store"]]:
    with _needing_the_extra():
        from . import accounts
        from .store import Store

    with Store(context.home) as store:
        yield accounts, store


def _set_password(context: Context, name: str, *, new: bool) -> str:
    with _accounts(context) as (accounts, store):
        accounts.named(store, name, new=new)  # Before the password is asked for.
        if sys.stdin.isatty():
            password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
        else:
            password = sys.stdin.readline().rstrip("\r\n")
        accounts.set_password(store, name, password, new=new)
    return name.lower()


@command("add")
@click.argument("name")
def add(context: Context, name: str) -> None:
    """Make an account. Its password is asked for, or is the first line of what is piped in."""
    name = _set_password(context, name, new=True)
    show({"account": name}, f"Made the account {name}.")


@command("password")
@click.argument("name")
def password(context: Context, name: str) -> None:
    """Give an account a new password, and sign it out everywhere. Its devices and grants stay."""
    name = _set_password(context, name, new=False)
    show({"account": name}, f"Changed the password of {name}.")


@command("list")
def list_(context: Context) -> None:
    """List the accounts."""
    with _accounts(context) as (accounts, store):
        found = accounts.listed(store)
    rows = [(each["account"], each["devices"], each["grants"], local(each["created_at"])) for each in found]
    show(found, table(("Account", "Devices", "Grants", "Made"), rows, "No accounts."))


@command("remove")
@click.argument("name")
@yes_option
def remove(context: Context, name: str, yes: bool) -> None:
    """Delete an account, and cut off its devices and grants."""
    with _accounts(context) as (accounts, store):
        name = accounts.named(store, name)
        if may_ask(yes):
            ask(
                [f"Devices: {len(store.offers(name))}. Grants: {len(store.grants(name))}."], f"Delete {name}?"
            )
        accounts.remove(store, name)
    show({"account": name}, f"Deleted the account {name}.")


@command("register")
@click.argument("url")
@click.option("--project", help="Its name, id or folder. By default, the current one.")
@click.option("--scope", "scopes", multiple=True, help="By default those exposed, or else knowledge:read.")
@click.option("--group", help="By default the exposed one, or else the shared group.")
@click.option("--name", help="What the relay calls this machine. By default, its host name.")
@click.option("--days", type=click.IntRange(1, 30), default=30, show_default=True)
@click.option("--credential-file", type=click.Path(), help="Keep the credential there, not in the keyring.")
def register(context: Context, **options: Any) -> None:
    """Make this machine a device of the relay at URL, for one project."""
    done = context.call("portal_register", **{name: value for name, value in options.items() if value})
    show(
        done,
        f"To confirm {done['project']} on {done['name']} ({', '.join(done['scopes'])}), open this within 5 "
        "minutes. Give it to nobody else:",
        f"  {done['link']}",
        f"Clients then use {done['url']}, while `memoryguard portal` runs here and the project is exposed.",
    )


@command("unregister")
@click.option("--force", is_flag=True, help="Forget the registration even if the relay cannot revoke it.")
def unregister(context: Context, force: bool) -> None:
    """Have the relay revoke this device and its grants, then delete the credential."""
    done = context.call("portal_unregister", force=force)
    unrevoked = "The relay was not told. Revoke the device on its page, or let it lapse."
    left = done["credential_left"] and f"The credential was not deleted. {done['credential_left']}"
    show(done, f"No longer a device of {done['relay']}.", "" if done["revoked"] else unrevoked, left)


@command("pause")
def pause(context: Context) -> None:
    """Answer nothing that comes through the relay until `resume`, across restarts too."""
    done = context.call("portal_pause")
    show(done, f"Paused: nothing reaches this machine through {done['relay']}. Local clients go on.")


@command("resume")
def resume(context: Context) -> None:
    """Connect to the relay again."""
    done = context.call("portal_resume")
    show(done, f"Resumed. A running portal connects to {done['relay']}.")


DEVICE_COMMANDS = [register, unregister, pause, resume]
relay = click.Group(
    "relay",
    [serve, click.Group("account", [add, password, list_, remove], help="Manage the relay's accounts.")],
    help="Host a relay, through which remote clients reach portals.",
)
