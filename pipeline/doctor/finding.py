"""What one check found."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "absent", "warning", "fault"]
"""`absent` is something optional, and `warning` something that may go wrong. With a `fault`, fx does not work right."""


@dataclass(frozen=True)
class Finding:
    section: str
    name: str
    status: Status
    detail: str
    fix: str = ""


def explained(section: str, name: str, status: Status, error: Exception) -> Finding:
    """fx's own errors give the cause on their first line, and the fix on the next."""
    cause, _, fix = str(error).partition("\n")
    return Finding(section, name, status, cause, fix)
