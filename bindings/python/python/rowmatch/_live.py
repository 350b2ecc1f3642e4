"""Replacing the rules while other threads match."""

from __future__ import annotations

import functools
import logging
import os
import threading
import weakref
from typing import TYPE_CHECKING

from . import _native
from ._model import Model

if TYPE_CHECKING:
    from typing_extensions import Self

_log = logging.getLogger("rowmatch")


class LiveModel:
    """Holds the model that serves, which can be replaced at any time.

    Ask for `current` on each use: `live.current.match(event)`. What it gives never changes, so a
    call or a frame sees one version throughout.
    """

    def __init__(self, model: Model) -> None:
        self._current = Model._of(model._compiled, 1)
        self._error: _native.ModelError | None = None
        self._turn = threading.Lock()
        self._watch: _native.Watch | None = None
        self._watched: _native.Compiled | None = None
        """What was last loaded from the watched files."""
        _all.add(self)

    @classmethod
    def watch(
        cls, path: str | os.PathLike[str], *, stream: str | None = None, trail: bool = False
    ) -> Self:
        """Loads a model file, and loads it again whenever it or its table has changed.

        Files that are invalid or half written leave the old version serving. Each change is logged
        as `rowmatch`. The watching ends with `close`, a `with` block or the object's life.
        """
        live = cls(Model._read(os.path.abspath(path), None, None, True, None, stream, trail))
        live._watched = live._current._compiled
        live._start_watching()
        return live

    def _start_watching(self) -> None:
        with self._turn:
            if self._watch is None and self._watched is not None:
                self._watch = self._watched.watch(functools.partial(_install, weakref.ref(self)))

    @property
    def current(self) -> Model:
        """The version that serves now."""
        if self._watch is None and self._watched is not None:
            self._start_watching()
        return self._current

    @property
    def error(self) -> _native.ModelError | None:
        """Why the last change to the watched files was refused, until a later one is taken."""
        return self._error

    def replace(self, model: Model) -> int:
        """Makes `model` the current version, and gives its number.

        Raises `ModelError` unless the input is the same, and the results and a flow's outputs start
        as before.
        """
        with self._turn:
            model._compiled.check_replaces(self._current._compiled)
            self._current = Model._of(model._compiled, self._current.version + 1)
            self._error = None
            return self._current.version

    def close(self) -> None:
        """Ends the watching. The current version goes on serving."""
        with self._turn:
            self._watch = self._watched = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_all: weakref.WeakSet[LiveModel] = weakref.WeakSet()


def _forget_threads() -> None:
    """A forked child has none of the other threads. It starts to watch when it asks for a model."""
    for live in _all:
        live._turn, live._watch = threading.Lock(), None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


def _install(owner: weakref.ref[LiveModel], outcome: _native.Compiled | _native.ModelError) -> bool:
    live = owner()
    if live is None:
        return False
    try:
        if isinstance(outcome, _native.ModelError):
            raise outcome
        _log.info("version %d serves", live.replace(Model._of(outcome, 1)))
    except _native.ModelError as error:
        _log.error("version %d goes on serving: %s", live.current.version, error)
        # Its traceback would keep `live` alive, and so the watching.
        live._error = error.with_traceback(None)
        return False
    with live._turn:
        if live._watched is not None:
            live._watched = outcome
    if outcome.warnings:
        _log.warning("%s", outcome.warnings)
    return True
