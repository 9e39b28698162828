"""Taking a folder's transcripts into the queue as they come. They are only ever read."""

import contextlib
import dataclasses
import json
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from asrfix.batch.claims import stored_kind
from asrfix.correct.corrector import Corrector
from asrfix.correct.transcript import correct_parts
from asrfix.errors import AsrfixError
from asrfix.io.files import read_bytes
from asrfix.review.export import is_export
from asrfix.review.reading import Document, read_new
from asrfix.review.spots import line_of, readable
from asrfix.review.store import Store, as_json, counts_of
from asrfix.speech.sources import EXTENSIONS as RECORDINGS
from asrfix.transcripts.formats import EXTENSIONS, files_in
from asrfix.transcripts.parts import Part, Rendered, Selection

log = logging.getLogger(__name__)

_POLL_S, _RETRY_S = 1.0, 60
_REST_PER_LISTING = 10  # so that watching a large folder takes a tenth of a core


class _StoppedError(Exception):
    pass


class Intake:
    def __init__(self, folder: Path, store: Store, selection: Selection, corrector: Callable[[], Corrector]) -> None:
        self._folder, self._store, self._selection, self._corrector = folder, store, selection, corrector
        self.files_waiting = 0
        self._recordings: dict[str, Path] = {}
        self._stamps: dict[str, str] = {}
        self._unreadable: set[str] = set()
        self._listing_s = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def recording_of(self, name: str, label: str) -> Path | None:
        """It is named as the call is, or as its transcript: beside it, or else anywhere in the folder."""
        path = Path(name)
        stems = [label] if label else [path.stem, Path(path.stem).stem]
        keys = [*(f"{path.parent.as_posix()}/{stem}" for stem in stems), *stems]
        return next(filter(None, map(self._recordings.get, keys)), None)

    def _watch(self) -> None:
        fault = ""
        while not self._stopping.is_set():
            try:
                self._scan()
                fault = ""
            except _StoppedError:
                return
            except (AsrfixError, OSError) as error:
                if fault != (fault := str(error)):
                    log.warning("The queue cannot take files in: %s", fault)
            self._stopping.wait(max(_POLL_S, _REST_PER_LISTING * self._listing_s))

    def _scan(self) -> None:
        began = time.monotonic()
        paths = {self._name(path): path for path in files_in(self._folder, {*EXTENSIONS, *RECORDINGS})}
        self._find_recordings({name: path for name, path in paths.items() if path.suffix.lower() in RECORDINGS})
        earlier, self._stamps = self._stamps, {}
        for name, path in paths.items():
            with contextlib.suppress(FileNotFoundError):
                if path.suffix.lower() in EXTENSIONS:
                    # Another program's lock goes without a change to the file.
                    status, attempt = path.stat(), began // _RETRY_S if name in self._unreadable else None
                    self._stamps[name] = as_json([status.st_size, status.st_mtime_ns, self._selection, attempt])
        self._listing_s = time.monotonic() - began
        taken = dict(map(tuple, self._store.rows("SELECT name, stamp FROM files WHERE stamp IS NOT NULL")))
        for name in taken.keys() - self._stamps.keys():
            with self._store.changing():
                self._retire(name)
        changed = [name for name, stamp in self._stamps.items() if taken.get(name) != stamp]
        self.files_waiting = len(changed)
        # A file that is still being written is left until it rests.
        for name in (name for name in changed if earlier.get(name) == self._stamps[name]):
            self._take(name, paths[name])
            self.files_waiting -= 1

    def _name(self, path: Path) -> str:
        return readable(path.relative_to(self._folder).as_posix())

    def _find_recordings(self, paths: dict[str, Path]) -> None:
        namesakes = Counter(path.stem for path in paths.values())
        beside = {f"{Path(name).parent.as_posix()}/{path.stem}": path for name, path in paths.items()}
        self._recordings = {path.stem: path for path in paths.values() if namesakes[path.stem] == 1} | beside

    def _retire(self, name: str, current: int = 0) -> None:
        """What nobody has touched goes with its file. What somebody has is kept."""
        store, others = self._store, "SELECT id FROM files WHERE name = ? AND id != ?"
        store.rows(f"DELETE FROM calls WHERE file IN ({others}) AND id NOT IN (SELECT call FROM events)", name, current)
        store.rows(f"DELETE FROM files WHERE id IN ({others}) AND id NOT IN (SELECT file FROM calls)", name, current)
        store.rows(f"UPDATE files SET stamp = NULL, fault = NULL WHERE id IN ({others})", name, current)

    def _take(self, name: str, path: Path) -> None:
        file, fault = 0, None
        self._unreadable.discard(name)
        try:
            if not (stored_kind(path) or is_export(path, self._folder)):
                document = read_new(data := read_bytes(path), name, self._selection)
                if not any(utterance.text.strip() for utterance, _ in document.utterances):
                    raise AsrfixError("it holds no speech.", "no_speech")
                file = self._new_file(name, document.selection, data)
                for label, places in document.calls().items():
                    self._take_call(file, document, label, places)
        except AsrfixError as error:
            if error.code == "store_failed":
                raise
            if error.code == "file_access":
                self._unreadable.add(name)
            fault = readable(as_json({"code": error.code, "details": error.details}))
        except _StoppedError:
            raise
        except Exception as error:  # One file must not stop the day's work. Its message may quote the transcript.
            log.error("%s while a file was taken into the queue.", type(error).__name__)
            fault = as_json({"code": "internal", "details": {}})
        file = file or self._new_file(name, Selection(), b"")
        with self._store.changing():
            self._retire(name, file)
            self._store.rows("UPDATE files SET stamp = ?, fault = ? WHERE id = ?", self._stamps[name], fault, file)

    def _new_file(self, name: str, selection: Selection, data: bytes) -> int:
        insert = "INSERT INTO files (name, stamp, selection, data) VALUES (?, '', ?, ?)"
        with self._store.changing():
            self._store.rows("UPDATE files SET stamp = NULL WHERE name = ?", name)
            self._store.rows(insert, name, as_json(selection), data)
            return self._store.rows("SELECT last_insert_rowid()")[0][0]

    def _take_call(self, file: int, document: Document, label: str, places: Sequence[int]) -> None:
        """A call that is as it was, or has only grown, keeps its decisions."""
        store, everything = self._store, document.utterances
        texts = [readable(everything[at][0].text) for at in places]
        namesakes = (store.call(row["id"]) for row in store.summaries("name = ? AND label = ?", document.name, label))
        starts = [call for call in namesakes if [line["text"] for line in call.lines] == texts[: len(call.lines)]]
        old = max(starts, key=lambda call: len(call.lines), default=None)
        if old and len(old.lines) == len(texts):
            store.rows("UPDATE calls SET file = ?, places = ? WHERE id = ?", file, as_json(places), old.id)
            return
        corrector = self._corrector()
        own = [everything[at] for at in places]
        part = Part([utterance for utterance, _ in own], lambda results: Rendered(b"", b""), own[0][1].can_hold)
        [done] = correct_parts([part], corrector.flow(), progress=self._stop_if_asked)
        pairs = zip(done.utterances, done.results, strict=True)
        lines = [dataclasses.asdict(line_of(*pair, part.can_hold, corrector.lexicon.drugs)) for pair in pairs]
        lines[: len(old.lines) if old else 0] = old.lines if old else []
        with store.changing():
            counts = as_json(counts_of(lines, store.events(old.id) if old else []))
            store.rows(
                "INSERT INTO calls (id, file, label, counts, versions, places, lines) VALUES (?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET file = excluded.file, counts = excluded.counts, "
                "places = excluded.places, lines = excluded.lines, finished_by = NULL, finished_at = NULL",
                *(old and old.id, file, label, counts, json.dumps(corrector.versions), as_json(places), as_json(lines)),
            )

    def _stop_if_asked(self, _: int) -> None:
        if self._stopping.is_set():
            raise _StoppedError
