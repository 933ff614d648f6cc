"""Puts the tester in Popper's place. Only this file imports Popper."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from rulecov.client import Client, connect
from rulecov.dataset import Dataset
from rulecov.errors import DataError, UnavailableError
from rulecov.popper.tester import Tester, UnsupportedTaskError

_LOG = logging.getLogger(__name__)


@contextlib.contextmanager
def testing_with(client: Client | None = None) -> Iterator[None]:
    """Within this block, `popper.loop.popper(settings)` tests its rules with rulecov.

    Without a client, rulecov runs in this process, which is fastest.
    """
    loop: Any = import_module("popper.loop")
    original = loop.Tester
    with contextlib.ExitStack() as opened:
        scorer = client or opened.enter_context(_connect_locally())

        def make_tester(settings: Any, state: Any) -> Tester:
            variant_key = import_module("popper.util").canonicalise_prog_hash
            data = _load_task(scorer, settings)
            tester = Tester(settings, state, data, partial(variant_key, max_vars=settings.max_vars))
            opened.enter_context(tester.lookahead.stream)
            return tester

        loop.Tester = make_tester
        try:
            yield
        finally:
            loop.Tester = original


def _connect_locally() -> Client:
    flags = ["--backend=cpu"]  # Questions never go to a GPU.
    try:
        return connect(server_flags=flags, in_process=True)
    except UnavailableError as error:
        # A Python may bring a C++ runtime that is too old for the library.
        if error.reason != "NO_LIBRARY":
            raise
        _LOG.warning("%s; starting a private server, which is slower", error)
        return connect(server_flags=flags)


def _load_task(client: Client, settings: Any) -> Dataset:
    if settings.recursion_enabled:
        raise UnsupportedTaskError("it enables recursion, and rulecov's rules read only facts")
    if settings.pi_enabled:
        raise UnsupportedTaskError("it invents predicates, and rulecov's rules read only facts")
    try:
        data = client.load(facts=settings.bk_file, examples=settings.ex_file)
    except DataError as error:
        raise UnsupportedTaskError(f"rulecov reads only ground facts: {error}") from None
    # Popper drops a predicate that nothing defines, but would call one that is built in.
    prolog = import_module("janus_swi")
    for name, arity in sorted(settings.body_preds - data.relations.keys()):
        if prolog.query_once("current_predicate(N/A)", {"N": name, "A": arity})["truth"]:
            raise UnsupportedTaskError(f"its bias names {name}/{arity}, which is built into Prolog")
    return data
