"""asrfix export"""

import contextlib
import logging
from pathlib import Path

import click

from asrfix.cli.options import PATH
from asrfix.errors import AsrfixError

log = logging.getLogger(__name__)


@click.command()
@click.argument("folder", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="A new folder.")
def export(folder: Path, output: Path) -> None:
    """Write the finished calls of `serve --review FOLDER`: corrected files, a report, an audit, and pairs."""
    from asrfix.io.files import explained
    from asrfix.io.writing import write_atomically
    from asrfix.review.export import exported
    from asrfix.review.store import Store

    with contextlib.closing(Store(folder, may_create=False)) as store, explained(output, "write"):
        if output.exists() and any(output.iterdir()):
            raise AsrfixError(f"{output} holds files already. Name a new folder.")
        if not (count := len(store.summaries("finished_at IS NOT NULL"))):
            raise AsrfixError(f"No call in {folder} is finished yet.")
        output.mkdir(0o700, parents=True, exist_ok=True)
        for name, data in reversed(list(exported(store))):  # the last three show the queue that it is an export
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(output / name, data, private=True)
    log.info("Exported %d finished call(s) to %s.", count, output)
