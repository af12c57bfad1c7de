"""Takes the exporting machine's paths out of text. They name users, projects and sometimes participants."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# An absolute path's folders. One may have spaces in its name, but a space before a slash begins another path.
_FOLDERS = re.compile(
    r"""(?<![\w./\\>)\]*-])(?:file://|~|[A-Za-z]:|\\(?=\\))?[/\\](?:[^/\\\s](?:[^/\\\n]*[^/\\\s'"(=:,~])?[/\\]+)+"""
)
_FILE = re.compile(rf"{_FOLDERS.pattern}([^/\\\n]+\.\w{{2,5}})")


class LocalPaths:
    def __init__(self, folders: Iterable[str | Path]) -> None:
        """`folders` are known to be local. A path below one keeps its part from there on."""
        known = sorted({str(folder) for folder in folders if len(Path(folder).parts) > 1}, key=len, reverse=True)
        self._known = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, known)) or '(?!)'})(?:([/\\])|(?![\w-]))")

    def from_data(self, text: str) -> str:
        """What a user imported may only look like a path, so it must begin in a known folder or be a file's."""
        text = self._known.sub(lambda found: "" if found[1] else ".", text)
        return found[1] if (found := _FILE.fullmatch(text)) else text

    def from_record(self, text: str) -> str:
        """Of any other path that fx recorded, the last name stays. Text that is JSON stays JSON."""
        if text.startswith(("{", "[")):
            try:
                value = json.loads(text)
            except ValueError:
                pass
            else:
                return text if (cleaned := self.from_json(value)) == value else json.dumps(cleaned)
        return _FOLDERS.sub("", self.from_data(text))

    def from_json(self, value: Any) -> Any:
        match value:
            case str():
                text = self.from_data(value)
                return re.split(r"[/\\]", text)[-1] if _FOLDERS.match(text) else self.from_record(text)
            case list():
                return list(map(self.from_json, value))
            case dict():
                return {self.from_record(key): self.from_json(member) for key, member in value.items()}
        return value
