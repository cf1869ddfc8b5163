"""Decide which file of a folder shows whom, and where its eyes are."""

import os
import sys
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from facespace.cli import eyes_csv, folders
from facespace.cli.batches import Refusal
from facespace.client.replies import Eyes


@dataclass
class Plan:
    """`labels` holds the files to send. A row of the eyes table is refused under its own name."""

    labels: dict[Path, str] = field(default_factory=dict)
    eyes: dict[Path, Eyes] = field(default_factory=dict)
    refused: dict[Path, Refusal] = field(default_factory=dict)
    passed_over: list[Path] = field(default_factory=list)

    def refuse(self, path: Path, code: str, detail: str) -> None:
        self.labels.pop(path, None)
        self.refused[path] = Refusal(code, detail)


def of_folder(folder: Path, *, nested: bool) -> Plan:
    plan = Plan()
    for entry in folders.entries(folder):
        if entry.is_dir():
            try:
                _add_person(plan, entry, nested)
            except OSError as error:
                plan.refuse(entry, "unreadable", f"The folder cannot be read: {error.strerror}.")
        elif folders.named_as_photo(entry):
            plan.refuse(entry, "no_person", "Move it into a sub-folder named after the person.")
        else:
            plan.passed_over.append(entry)
    return plan


def _add_person(plan: Plan, folder: Path, nested: bool) -> None:
    files = list(folders.files_under(folder, frozenset([folder.parent.resolve()])))
    homes = {path.parent for path in files if folders.named_as_photo(path)}
    if len(homes) > 1 and folder not in homes and not nested:
        plan.refuse(
            folder,
            "nested_folders",
            "Its photos lie in several sub-folders. If those are people, import the folder that "
            "holds them. If all show this one person, add --nested.",
        )
    elif any("\ud800" <= letter <= "\udfff" for letter in folder.name):
        detail = f"Its name is not {sys.getfilesystemencoding()}. Rename it, or change the locale."
        plan.refuse(folder, "invalid_label", detail)
    else:
        for path in files:
            if folders.may_be_photo(path):
                plan.labels[path] = unicodedata.normalize("NFC", folder.name)
            else:
                plan.passed_over.append(path)


def add_eyes(plan: Plan, folder: Path, table: Path) -> None:
    """A row's path is absolute, starts at the folder or at the table, or is a path's unique end."""
    endings: dict[str, list[Path]] = defaultdict(list)
    for path in plan.labels:
        parts = _folded(os.path.abspath(path)).split("/")  # noqa: PTH100 (links stay as they are)
        for start in range(len(parts)):
            endings["/".join(parts[start:])].append(path)
    for row in eyes_csv.read(table):
        name, place = row.file.replace("\\", "/"), f"Line {row.line} of {table.name}"
        starts = [os.path.abspath(start / name) for start in (folder, table.parent)]  # noqa: PTH100
        found = next(filter(None, (endings.get(_folded(each)) for each in (*starts, name))), [])
        if len(found) > 1:  # names that differ only in case
            found = [path for path in found if path.as_posix().endswith(name)] or found
        if len(found) > 1:
            for path in found:
                detail = f"{place}: {row.file} can mean several photos. Add the person's folder."
                plan.refuse(path, "invalid_eyes", detail)
        elif not found:
            if not any(map(os.path.isfile, starts)):  # else the table covers other folders too
                detail = f'{place}: the folder has no photo "{row.file}". Mend or remove the row.'
                plan.refuse(Path(f"{table}:{row.line}"), "no_such_photo", detail)
        elif row.eyes is None:
            plan.refuse(found[0], "invalid_eyes", f"{place}: {row.fault}")
        elif plan.eyes.setdefault(found[0], row.eyes) != row.eyes:
            plan.refuse(found[0], "invalid_eyes", f"{place} gives it other eyes than a line above.")


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/")).casefold()
