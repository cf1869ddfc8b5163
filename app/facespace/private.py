"""Keep the service's files from other users of the machine."""

import stat
from contextlib import suppress
from pathlib import Path

_OWN_FILES = ("facespace.db", "admin.key", "weights", "lost+found")


def restrict(*paths: Path) -> None:
    """A copy from a backup is often open to all. What another user owns is theirs to set."""
    for path in paths:
        with suppress(OSError):
            if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
                path.chmod(mode & ~0o077)


def restrict_data_folder(folder: Path) -> None:
    """A folder that holds other things too, such as a home folder, is left as it is."""
    with suppress(OSError):
        if all(path.name.startswith(_OWN_FILES) for path in folder.iterdir()):
            restrict(folder)
