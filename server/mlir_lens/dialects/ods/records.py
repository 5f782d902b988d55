"""TableGen's records, with references between them followed."""

import re
from collections.abc import Iterator
from typing import Any

_NOISE = re.compile(r"/\*.*?\*/|\s+|(?:::)?\b(?:mlir|llvm)::|(?<![\w>])::")


def compact(code: str | None) -> str:
    """C++ without blanks, comments and the namespaces that authors may or may not spell."""
    return _NOISE.sub("", code or "")


def last_name(qualified: str) -> str:
    return qualified.rpartition("::")[2].strip()


class Record:
    """A field that is missing or unset is `None`."""

    def __init__(self, dump: dict[str, Any], name: str) -> None:
        self._dump = dump
        self._fields: dict[str, Any] = dump[name]
        self.name = name
        self.classes: list[str] = self._fields["!superclasses"]
        self.anonymous: bool = self._fields["!anonymous"]

    def __getitem__(self, field: str) -> Any:
        return self._resolve(self._fields.get(field))

    def is_a(self, *classes: str) -> bool:
        return any(name in self.classes for name in classes)

    def _resolve(self, value: Any) -> Any:
        """A dag becomes a list of pairs of a value and its name."""
        if isinstance(value, list):
            return [self._resolve(item) for item in value]
        if not isinstance(value, dict):
            return value
        if value["kind"] == "dag":
            return [(self._resolve(item), name) for item, name in value["args"]]
        return Record(self._dump, value["def"]) if value["kind"] == "def" else None

    def chain(self, *fields: str) -> Iterator["Record"]:
        """This record, then what it wraps in one of `fields`, and so on."""
        record: Record | None = self
        while record:
            yield record
            record = next(filter(None, [record[field] for field in fields]), None)


def instances(dump: dict[str, Any], class_name: str) -> list[Record]:
    return [Record(dump, name) for name in dump["!instanceof"].get(class_name, ())]
