"""Put wants into a document of any format, and take them out."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..hosts.wants import Default, Entry, Hooks, Item, Member, Override, Want
from .documents import Document, KeyPath, dotted, has, holds, same, value_at

Table = dict[str, Any]


class _Handler(NamedTuple):
    """A hook handler and its group. A flat handler is its own group."""

    path: KeyPath
    value: Any
    group_path: KeyPath
    group: Table


class Merger:
    """`original` returns the data from before us, which has the containers and settings to go back to."""

    def __init__(self, document: Document, original: Callable[[], Table]) -> None:
        self.document = document
        self.original = original
        self.notes: list[str] = []

    def add(self, want: Want) -> None:
        if isinstance(want, Entry):
            self._set_table(want.path, self._with_users_members(want))
            self._drop_all([(*want.path, *path) for path in want.unwanted])
        elif isinstance(want, Item):
            first, *duplicates = self._places(want) or [self._end(want.path)]
            for place in reversed(duplicates):
                self.document.drop(place)
            self._set_table(first, want)
        elif isinstance(want, Member):
            if want.value not in self.document.get(want.path, list):
                self.document.put(self._end(want.path), want.value)
        elif isinstance(want, Default):
            if want.path[-1] not in self.document.get(want.path[:-1], dict):
                self.document.put(want.path, want.value)
        elif isinstance(want, Override):
            self._put(want.path, want.value)
        elif isinstance(want, Hooks):
            self._set_hooks(want)
        else:
            raise TypeError(f"{type(want).__name__} does not belong in a structured file")

    def remove(self, want: Want) -> None:
        """Take a want out. Pass a Default or an Override only if it was we who set it."""
        if isinstance(want, Entry | Item):
            for place in reversed(self._places(want)):
                if not want.replace or _covers(value_at(self.document.data, place), want.value):
                    self._drop(place)
        elif isinstance(want, Member):
            while want.value in (members := self.document.get(want.path, list)):
                self._drop((*want.path, members.index(want.value)))
        elif isinstance(want, Default | Override):
            if not holds(self.document.data, want.path, want.value):
                return
            if isinstance(want, Override) and has(self.original(), want.path):
                self._put(want.path, value_at(self.original(), want.path))
            else:
                self._drop(want.path)
        elif isinstance(want, Hooks):
            self._set_hooks(want._replace(events={event: [] for event in want.events}))
        else:
            raise TypeError(f"{type(want).__name__} does not belong in a structured file")

    def _places(self, want: Entry | Item) -> list[KeyPath]:
        """Return the tables that go by our name."""
        if isinstance(want, Entry):
            self.document.get(want.path, dict)
            return [want.path] if has(self.document.data, want.path) else []
        items = enumerate(self.document.get(want.path, list))
        return [
            (*want.path, index) for index, item in items if holds(item, (want.key,), want.value[want.key])
        ]

    def _end(self, path: KeyPath) -> KeyPath:
        return (*path, len(self.document.get(path, list)))

    def _put(self, path: KeyPath, value: Any) -> None:
        self.document.get(path[:-1], dict)
        if not holds(self.document.data, path, value):
            self.document.put(path, value)

    def _with_users_members(self, want: Entry) -> Entry:
        value = dict(want.value)
        for key in () if want.replace else want.open_lists:
            if isinstance(listed := value_at(self.document.data, (*want.path, key)), list):
                value[key] = [*listed, *(each for each in value[key] if each not in listed)]
        return want._replace(value=value)

    def _set_table(self, path: KeyPath, want: Entry | Item) -> None:
        if want.replace and (table := self.document.get(path, dict)):
            for key, value in want.value.items():
                self._put((*path, key), value)
            for key in [key for key in table if key not in want.value]:
                self.document.drop((*path, key))
        else:
            self._update(path, want.value)

    def _update(self, path: KeyPath, wanted: Table) -> None:
        table = self.document.get(path, dict)
        if value_at(self.document.data, path) is None:
            self.document.put(path, wanted)
            return
        for key, value in wanted.items():
            if isinstance(value, dict) and isinstance(table.get(key), dict):
                self._update((*path, key), value)
            elif key not in table or not same(table[key], value):
                self.document.put((*path, key), value)

    def _drop(self, path: KeyPath) -> None:
        """Drop a value, with the containers that we made and that hold nothing else."""
        parent = path[:-1]
        if not parent or len(value_at(self.document.data, parent)) > 1:
            self.document.drop(path)
        elif holds(self.original(), parent, None):
            self.document.put(parent, None)
        elif has(self.original(), parent):
            self.document.drop(path)
        else:
            self._drop(parent)

    def _drop_all(self, paths: list[KeyPath]) -> None:
        for path in paths:
            if has(self.document.data, path):
                self.document.drop(path)

    def _set_hooks(self, want: Hooks) -> None:
        present = self.document.get(want.path, dict)
        others = [event for event in present if event not in want.events and isinstance(present[event], list)]
        for event in [*want.events, *others]:
            self._set_event((*want.path, event), want.events.get(event, []), want)

    def _set_event(self, path: KeyPath, wanted: list[Table], want: Hooks) -> None:
        ours = want.ours

        def handlers(*, own: bool) -> list[_Handler]:
            found = _handlers(path, self.document.get(path, list))
            return [each for each in found if (isinstance(each.value, dict) and ours(each.value)) == own]

        spare, foreign = handlers(own=True), handlers(own=False)
        places = _pair(wanted, spare, foreign)
        for index, group in enumerate(wanted):
            if place := places.get(index):
                spare.remove(place)
                self._update_handler(place, group)
                asked = group.get("hooks", [group])[0]
                self._drop_all([(*place.path, key) for key in want.unwanted if key not in asked])
            else:
                self.document.put(self._end(path), group)
        for each in reversed(spare):
            if each.path != each.group_path and len(each.group["hooks"]) > 1:
                self.document.drop(each.path)
            else:
                self._drop(each.group_path)
        if [each.path for each in foreign] != [each.path for each in handlers(own=False)]:
            self.notes.append(
                f"Other hooks under {dotted(path)} moved up. "
                "A host that trusts hooks by their position will ask you to review them again."
            )

    def _update_handler(self, place: _Handler, group: Table) -> None:
        if "hooks" in group:
            self._update(place.path, group["hooks"][0])
        self._update(place.group_path, {key: value for key, value in group.items() if key != "hooks"})
        if "matcher" in place.group and "matcher" not in group:
            self.document.drop((*place.group_path, "matcher"))


def _handlers(path: KeyPath, groups: list[Any]) -> list[_Handler]:
    found = []
    for index, group in enumerate(groups):
        at = (*path, index)
        if isinstance(group, dict) and isinstance(group.get("hooks"), list):
            found += [_Handler((*at, "hooks", n), each, at, group) for n, each in enumerate(group["hooks"])]
        elif isinstance(group, dict):
            found.append(_Handler(at, group, at, group))
    return found


def _pair(wanted: list[Table], own: list[_Handler], foreign: list[_Handler]) -> dict[int, _Handler]:
    """Choose which of our handlers becomes each wanted group, closest matches first."""
    places: dict[int, _Handler] = {}

    def same_matcher(handler: _Handler, group: Table) -> bool:
        return handler.group.get("matcher") == group.get("matcher")

    def up_to_date(handler: _Handler, group: Table) -> bool:
        return same_matcher(handler, group) and _covers(handler.value, group.get("hooks", [group])[0])

    def matcher_is_free(handler: _Handler, group: Table) -> bool:
        return all(other.group_path != handler.group_path for other in [*foreign, *places.values()])

    for fits in up_to_date, same_matcher, matcher_is_free:
        for index, group in enumerate(wanted):
            for handler in own:
                same_shape = ("hooks" in group) == (handler.path != handler.group_path)
                unpaired = index not in places and handler not in places.values()
                if same_shape and unpaired and fits(handler, group):
                    places[index] = handler
    return places


def _covers(value: Any, wanted: Any) -> bool:
    if isinstance(value, dict) and isinstance(wanted, dict):
        return all(key in value and _covers(value[key], wanted[key]) for key in wanted)
    return same(value, wanted)
