"""Puts the tester in Popper's place. Only this file imports Popper."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from rulecov.client import Client
from rulecov.dataset import Dataset
from rulecov.errors import DataError
from rulecov.popper.tester import Tester, UnsupportedTaskError


@contextlib.contextmanager
def testing_with(client: Client) -> Iterator[None]:
    """Within this block, `popper.loop.popper(settings)` tests its rules through `client`."""
    loop: Any = import_module("popper.loop")
    original = loop.Tester
    with contextlib.ExitStack() as streams:

        def make_tester(settings: Any, state: Any) -> Tester:
            variant_key = import_module("popper.util").canonicalise_prog_hash
            data = _load_task(client, settings)
            tester = Tester(settings, state, data, partial(variant_key, max_vars=settings.max_vars))
            streams.enter_context(tester.lookahead.stream)
            return tester

        loop.Tester = make_tester
        try:
            yield
        finally:
            loop.Tester = original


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
