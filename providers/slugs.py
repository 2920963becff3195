"""Hosts name a project's folder by its path with dashes for punctuation. This finds the path again."""

import os
import re

from memoryguard_hooks.memory import checkouts
from memoryguard_hooks.system.platforms import is_windows


def notes_by_project(projects: str, name: str) -> dict[str, str | None]:
    """Each `projects/<slug>/name` that holds anything, with its project's folder if only one fits."""
    found: dict[str, str | None] = {}
    for slug in sorted(os.listdir(projects)) if os.path.isdir(projects) else []:
        path = os.path.join(projects, slug, name)
        if os.path.isfile(path) or (os.path.isdir(path) and os.listdir(path)):
            found[path] = folder_of(slug)
    return found


def known_folders(projects: str) -> list[str]:
    """Those in which the host has been run, and the one that we are run in."""
    slugs = sorted(os.listdir(projects)) if os.path.isdir(projects) else []
    current = checkouts.locate(checkouts.here())
    return [folder for folder in (*map(folder_of, slugs), current and current.root) if folder]


def folder_of(slug: str) -> str | None:
    root, rest = (f"{slug[0]}:\\", slug[1:]) if is_windows() else ("/", slug)
    folders = _matches(root, slug_of(rest).lstrip("-"))
    return folders[0] if len(folders) == 1 else None


def slug_of(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", text)


def _matches(folder: str, rest: str) -> list[str]:
    """The slug cannot be reversed, but the disk shows which of its dashes were separators."""
    try:
        children = [entry for entry in os.scandir(folder) if entry.is_dir()]
    except OSError:
        return []
    found = []
    for child in children:
        name = slug_of(child.name)
        if name == rest:
            found.append(child.path)
        elif rest.startswith(f"{name}-"):
            found += _matches(child.path, rest[len(name) + 1 :])
    return found
