"""asrfix serve and asrfix download"""

import contextlib
import logging
import secrets
import socket
from pathlib import Path

import click

from asrfix.cli.options import (
    PATH,
    engine_option,
    hearing_options,
    lm_options,
    rule_options,
    text_column,
    vocabulary_column,
)
from asrfix.correct.rules import Rules, users_dictionary
from asrfix.errors import AsrfixError, missing_extra

log = logging.getLogger(__name__)

_MEGABYTES = click.FloatRange(0, 1000, min_open=True)


@click.command()
@click.option("--host", default="127.0.0.1", help="Any address but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000)
@click.option(
    "--token",
    envvar="ASRFIX_TOKEN",
    show_envvar=True,
    help="A bearer token for every route. Without one, a token is made, and only stored data needs it.",
)
@click.option("--allow-edits", is_flag=True, help="Let callers change the first --dict, or else your dictionary.")
@click.option("--review", type=PATH, metavar="FOLDER", help="Queue the transcripts there, and save each decision.")
@text_column
@click.option("--group-by", metavar="COLUMN", help="With --review, rows with the same value here are one call.")
@vocabulary_column
@click.option("--queue", type=click.IntRange(min=1), default=256, help="How many requests may wait.")
@click.option("--max-text-mb", type=_MEGABYTES, default=2.0, help="The largest body with text.")
@click.option("--max-file-mb", type=_MEGABYTES, default=20.0, help="The largest body with a transcript file.")
@click.option("--max-audio-mb", type=_MEGABYTES, default=25.0, help="The largest body with a recording.")
@hearing_options
@rule_options
def serve(
    host: str,
    port: int,
    token: str | None,
    allow_edits: bool,
    review: Path | None,
    column: str,
    group_by: str | None,
    vocabulary_column: str | None,
    queue: int,
    max_text_mb: float,
    max_file_mb: float,
    max_audio_mb: float,
    model: str | None,
    engine: str,
    rules: Rules,
) -> None:
    """Correct over HTTP, and serve the review page."""
    try:
        import uvicorn
        import websockets  # noqa: F401 (without it, uvicorn would refuse each live call)

        from asrfix.server.app import create_app
    except ModuleNotFoundError as error:
        raise missing_extra("asrfix serve", "serve") from error
    from asrfix.models.memory import keep_freed_memory
    from asrfix.review.desk import open_desk
    from asrfix.server.gate import is_loopback
    from asrfix.server.rules import LiveRules
    from asrfix.server.service import Service, Settings
    from asrfix.transcripts.parts import Selection

    token = (token or "").strip()
    if not (token or is_loopback(host)):
        raise AsrfixError(f"Other machines could reach “{host}”, so it needs a token. Set ASRFIX_TOKEN.")
    if not (token.isascii() and token.isprintable()):
        raise AsrfixError("A token is sent in a header, so it can hold only ASCII letters, digits and signs.")
    own = None if rules.only else users_dictionary()
    dictionary = rules.dictionaries[0] if rules.dictionaries else own
    if allow_edits and not dictionary:
        raise AsrfixError("With --only, --allow-edits needs a --dict to change.")
    if (selection := Selection(column, group_by, vocabulary_column)) != Selection() and not review:
        raise AsrfixError("--column, --group-by and --vocabulary-column are for the tables of --review.")
    keep_freed_memory()
    with _bound(host, port) as listener, contextlib.ExitStack() as stack:
        live = LiveRules(
            rules.corrector,
            rules.dictionaries,
            rules.terms,
            known=rules.known,
            formulary=rules.formulary,
            profile=rules.profile,
            own=own,
            only=rules.only,
            columns=rules.columns,
        )
        log.info("Loaded %s.", live.corrector.lexicon.summary)
        live.corrector.correct("手足の経連があります。")  # so that the first caller does not wait for the lazy parts
        limits = [round(megabytes * 10**6) for megabytes in (max_text_mb, max_audio_mb, max_file_mb)]
        made = "" if token else secrets.token_hex(24)
        settings = Settings(
            token or made, bool(made), dictionary, allow_edits, model, engine, rules.device, queue, *limits
        )
        desk = stack.enter_context(open_desk(review, selection, lambda: live.corrector)) if review else None
        service = Service(live, settings, desk)
        if model:
            service.load_whisper()  # a misspelt name is found now
        # An access log would hold whatever a caller put in an address.
        config = uvicorn.Config(
            create_app(service), access_log=False, log_level="warning", ws_per_message_deflate=False, lifespan="off"
        )
        listener.listen(config.backlog)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        log.info("Listening on %s", f"{address}?token={made}" if made else address)
        uvicorn.Server(config).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    """Taken before the models load, so that a port in use is found at once."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise AsrfixError(f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another.") from error


@click.command()
@lm_options
@click.option(
    "--model", "models", multiple=True, default=["small", "large-v3-turbo"], help="A Whisper size or name. Repeatable."
)
@engine_option
@click.option("--text-only", is_flag=True, help="Leave Whisper out.")
def download(lm: str | None, device: str, models: tuple[str, ...], engine: str, text_only: bool) -> None:
    """Fetch, pin, convert and compile the models, so that later runs need no network."""
    from asrfix.correct.propose.knowledge import shipped_knowledge
    from asrfix.models.hub import home, model_folder, pin
    from asrfix.models.masked_lm import load_lm
    from asrfix.speech.checkpoints import hub_name, source_folder
    from asrfix.speech.engines import load_engine

    if lm:
        model_folder(lm, refresh=True)
    masked = load_lm(lm, device, retry=True)  # before it is pinned, so that a broken copy is not
    click.echo(f"{masked.name}\t{pin(masked.name)}")
    shipped_knowledge()
    for model in () if text_only else models:
        if not Path(model).exists():
            model_folder(hub_name(model), refresh=True)
            source_folder(model)
        click.echo(f"{hub_name(model)}\t{pin(hub_name(model))}")
        load_engine(engine, model)
    log.info("All is in %s. For another machine, copy that folder and set ASRFIX_HOME to it.", home())
