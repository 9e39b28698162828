"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import io
import logging
import os
import sys

import click

from asrfix import __version__
from asrfix.cli.adapt import adapt
from asrfix.cli.build_dict import build_dict
from asrfix.cli.correct import correct, restore
from asrfix.cli.dictionary import dictionary
from asrfix.cli.evaluate import calibrate, evaluate
from asrfix.cli.export import export
from asrfix.cli.finetune import finetune
from asrfix.cli.serve import download, serve
from asrfix.cli.transcribe import transcribe
from asrfix.errors import AsrfixError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except AsrfixError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if not error.filename:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}.") from error


@click.group(
    cls=_Commands,
    commands=[
        adapt,
        build_dict,
        calibrate,
        correct,
        dictionary,
        download,
        evaluate,
        export,
        finetune,
        restore,
        serve,
        transcribe,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__)
def cli() -> None:
    """Repair the medical terms that a speech recogniser got wrong in Japanese text."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would take the console's code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    # Idle BLAS threads spin, and take the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    notices = logging.getLogger("asrfix")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    notices.propagate = False
    cli(prog_name="asrfix")
