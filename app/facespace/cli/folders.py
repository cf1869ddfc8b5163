"""Find the photos in a folder."""

import mimetypes
import re
import stat
from collections.abc import Iterator
from pathlib import Path

_SYSTEM = {
    "#recycle", "#snapshot", "$recycle.bin", "@eadir", "__macosx", "desktop.ini", "ehthumbs.db",
    "icon\r", "lost+found", "system volume information", "thumbs.db",
}  # fmt: skip
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every system
# Raw formats are here so that their refusal is listed.
_PHOTO = re.compile(
    r"\.(jpe?g?|jfif|mpo|png|webp|hei[cf]|hif|avif|gif|bmp|tiff?|p[bgpn]m|jxl|dng|cr[23]|nef|arw)",
    re.IGNORECASE,
)


def named_as_photo(path: Path) -> bool:
    return bool(_PHOTO.fullmatch(path.suffix))


def may_be_photo(path: Path) -> bool:
    """The content decides, so a file is worth sending unless its name says what else it is."""
    kind = _TYPES.guess_type("file" + path.suffix)[0] or "image/"
    return named_as_photo(path) or kind.startswith("image/")


def entries(folder: Path) -> list[Path]:
    """Without hidden and system files. Numbers sort by value, so s2 comes before s10."""
    return sorted((path for path in folder.iterdir() if not _hidden(path)), key=_natural)


def files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """At any depth. A link that leads back to a folder above it is not followed."""
    if (real := folder.resolve()) in above:
        return
    for path in entries(folder):
        if path.is_dir():
            yield from files_under(path, above | {real})
        elif path.is_file() or not path.exists():  # a broken link is reported when it is read
            yield path


def _hidden(path: Path) -> bool:
    flags = getattr(path.lstat(), "st_file_attributes", 0)  # on Windows
    marked = flags & (stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM)
    return bool(marked) or path.name.startswith(".") or path.name.lower() in _SYSTEM


def _natural(path: Path) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), path.name.casefold()), path.name
