"""Chroma in the home folder. It is loaded only once an owner is large enough to need it.

Chroma frees no space when a vector or a collection is deleted. So its files are thrown away once
much has been, and are filled again from the store.
"""

import os
import resource
import shutil
import threading
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from senter_proxy.notebook.search.chroma import Chroma

FILES = "large-owners"
MOST_WASTE = 0.33  # removed vectors, for each that is left
OPEN_FILES = 256  # Chroma keeps a fifth as many owners' indexes in memory


class ChromaFolder:
    def __init__(self, index: Path) -> None:
        self.chroma: Chroma | None = None
        self._files = index / FILES
        self._removed = self._files / "removed"
        # A damaged index can crash or hang the process. The mark outlives that, and the next
        # process starts an empty index.
        self._suspect = index.with_suffix(".suspect")
        if self._suspect.exists():
            shutil.rmtree(self._files, ignore_errors=True)
            self._suspect.unlink()
        index.mkdir(exist_ok=True)
        if self._files.exists():
            self.open()
        threading.Thread(target=_remove_first_format, args=(index,), daemon=True).start()

    def open(self) -> None:
        if self.chroma:
            return
        from senter_proxy.notebook.search.chroma import Chroma

        chroma = Chroma(self._files, "")
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._suspect.touch()
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(soft, OPEN_FILES), hard))
            chroma.exercise()
            self._count_removed()
        except BaseException:  # Rust's panics are not Exceptions
            os._exit(1)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        self._suspect.unlink()
        self.chroma = chroma

    def note_removed(self, count: int) -> None:
        self._removed.write_text(str(self._count_removed() + count))

    def empty_if_wasteful(self) -> None:
        if self.chroma and self._count_removed() > MOST_WASTE * self.chroma.count():
            self._suspect.touch()
            self.chroma.close()
            self.chroma = None
            shutil.rmtree(self._files)
            self._suspect.unlink()

    def _count_removed(self) -> int:
        return int(self._removed.read_text() or 0) if self._removed.exists() else 0


def _remove_first_format(index: Path) -> None:
    """It lay in the folder itself, with a collection for every owner. The store has its vectors."""
    for path in index.iterdir():
        if not path.is_dir():
            path.unlink()
        elif path.name != FILES:
            shutil.rmtree(path)
