"""Puts the tester in Popper's place. Only this file imports Popper."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from rulecov.client import Client, connect
from rulecov.dataset import Dataset
from rulecov.errors import DataError, InvalidArgumentError
from rulecov.popper.recount import Score, recount
from rulecov.popper.rules import Literal, Program
from rulecov.popper.tester import Tester, UnsupportedTaskError

# Each has its own binding of the function that prints "New best hypothesis".
_PRINTERS = ("popper.state", "popper.combiner_size", "popper.combiner_mdl")


@contextlib.contextmanager
def testing_with(client: Client | None = None) -> Iterator[Callable[[Program], Score]]:
    """Within this block, `popper.loop.popper(settings)` tests its rules with rulecov.

    Without a client, rulecov runs in this process, which is fastest. The hypotheses that Popper
    prints get their true counts. The score that it returns may be false, so the block's value is a
    function that recounts a program on the latest task.
    """
    loop, util, logger = (import_module(f"popper.{name}") for name in ("loop", "util", "logger"))
    task: tuple[Dataset, Literal] | None = None

    def make_tester(settings: Any, state: Any) -> Tester:
        nonlocal task
        data = _load_task(scorer, settings)
        variant_key = partial(util.canonicalise_prog_hash, max_vars=settings.max_vars)
        tester = Tester(settings, state, data, variant_key)
        opened.enter_context(tester.lookahead.stream)
        task = data, settings.head_literal
        return tester

    def true_score(program: Program) -> Score:
        if task is None:
            raise InvalidArgumentError("Popper has not loaded a task yet", "NO_TASK")
        return recount(*task, program)

    # Popper's state keeps the claim, because its search depends on it.
    def print_hypothesis(program: Program, size: int, claim: Any, *style: Any) -> None:
        score = true_score(program)
        util.print_incomplete_solution(program, util.calc_prog_size(program), score, *style)
        if score != tuple(claim):
            logger.out(f"rulecov recounted that hypothesis; Popper claimed {Score(*claim)}")

    def replace(module: Any, name: str, value: object) -> None:
        opened.callback(setattr, module, name, getattr(module, name))
        setattr(module, name, value)

    with contextlib.ExitStack() as opened:
        # Questions never go to a GPU.
        scorer = client or opened.enter_context(
            connect(server_flags=["--backend=cpu"], in_process=True)
        )
        replace(loop, "Tester", make_tester)
        for printer in _PRINTERS:
            replace(import_module(printer), "print_incomplete_solution", print_hypothesis)
        yield true_score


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
