"""Build the training and evaluation data from the public repositories that the manual credits.

    uv run python training/build_data.py DATA_FOLDER [--checkouts FOLDER]

It fetches only the files that it reads, each at a pinned commit. The rows keep their sources'
licences; LoCoMo's forbids commercial use, and no weights are trained on it.
"""

import argparse
import json
import sys
from pathlib import Path

from public_data import conversations, routing_rows
from public_data.repositories import RAW_FILES, REPOSITORIES, BadSource, Files


def built(checkouts, host):
    """Each file's rows, by its name. A reader is named for its source."""

    def read(reader):
        files = Files(REPOSITORIES[reader.__name__], checkouts, host)
        print(f"reading {files.repository.name} ({files.repository.licence})", flush=True)
        if not any(found := list(reader(files))):
            raise files.changed("it gave no rows")
        return found

    train, dev = [], []
    for reader in routing_rows.READERS:
        for split, rows in zip((train, dev), read(reader), strict=True):
            split += [{"source": reader.__name__, **row} for row in rows]
    unseen = routing_rows.unseen(dev, train)
    print(f"dev rows left out, since they are training rows too: {len(dev) - len(unseen)}")
    whole = {name: read(reader) for name, reader in conversations.READERS.items()}
    return {"routing-train": train, "routing-dev": unseen, **whole}


def main():
    pins = (f"  {each.name} {each.commit}" for each in REPOSITORIES.values())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(["repositories and commits:", *pins]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("out", type=Path, help="the folder to write")
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument(
        "--checkouts", type=Path, help="fetch nothing: read the clones in this folder, as they are"
    )
    origin.add_argument(
        "--host", default=RAW_FILES, help="a mirror that serves OWNER/REPOSITORY/COMMIT/PATH"
    )
    given = parser.parse_args()
    try:
        # All is read before anything is written, so a bad source leaves no mix of old and new.
        data = built(given.checkouts, given.host)
        given.out.mkdir(parents=True, exist_ok=True)
        for name, rows in data.items():
            lines = "".join(json.dumps(row) + "\n" for row in rows)
            (given.out / f"{name}.jsonl").write_bytes(lines.encode())
            print(f"{name}.jsonl: {len(rows):,} rows")
    except (BadSource, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
