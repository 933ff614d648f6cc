"""What Popper asks of its tester, answered by a rulecov dataset."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from bitarray import bitarray, frozenbitarray
from bitarray.util import count_n, ones

from rulecov.dataset import Dataset
from rulecov.errors import InvalidArgumentError
from rulecov.popper import rules
from rulecov.popper.lookahead import Asked, Lookahead, Query
from rulecov.popper.rules import Body, Literal, Program, Rule
from rulecov.v1.ask_pb2 import Question

Predicate = tuple[str, int]

_ANY = Asked(Question.KIND_ANY)
_ANY_NEGATIVE = Asked(Question.KIND_ANY, of_negatives=True)
_POSITIVES = Asked(Question.KIND_BITSET)
_NEGATIVES = Asked(Question.KIND_BITSET, of_negatives=True)


class UnsupportedTaskError(InvalidArgumentError):
    """The task needs real Prolog."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"this task needs Popper's own tester: {cause}", "NEEDS_PROLOG")


class Outcome(NamedTuple):
    """The fields that Popper reads from a test."""

    tp: int
    fn: int
    tn: int | None
    fp: int | None
    pos_covered: frozenbitarray
    neg_covered: frozenbitarray | None
    inconsistent: bool
    mdl: int | None = None
    too_few_tp: bool = False
    too_many_fp: bool = False

    @property
    def conf_matrix(self) -> tuple[int, int, int | None, int | None]:
        return self.tp, self.fn, self.tn, self.fp


def _unpack(bitset: bytes, size: int) -> bitarray:
    bits = bitarray(endian="big")  # Popper combines them with its own, which are.
    bits.frombytes(bitset)
    bits.bytereverse()
    del bits[size:]
    return bits


def _in_popper_order(negatives: bitarray) -> frozenbitarray:
    """Popper numbers negatives 0, -1, -2 and so on, and uses those as indices."""
    negatives.reverse()
    if negatives:
        negatives.insert(0, negatives.pop())
    return frozenbitarray(negatives)


class Tester:
    """Stands in for `popper.tester.Tester`, and keeps its names.

    `variant_key` is the function by which Popper tells that two programs are the same.
    """

    def __init__(
        self, settings: Any, state: Any, data: Dataset, variant_key: Callable[[Program], Hashable]
    ) -> None:
        self._settings = settings
        self._state = state
        self._relations = data.relations
        self._variant_key = variant_key
        self._head: Literal = settings.head_literal
        target = (self._head[0], len(self._head[1]))
        for name, arity in data.examples.keys() - {target}:
            raise UnsupportedTaskError(f"it has examples of {name}/{arity}, which is not its head")
        self.num_pos, self.num_neg = data.examples.get(target, (0, 0))
        self.pos_examples_ = ones(self.num_pos)
        self.lookahead = Lookahead(data.questions())
        self._positives: dict[Hashable, frozenbitarray] = {}
        self._inconsistent: dict[Hashable, bool] = {}
        self._bitsets: dict[bytes, frozenbitarray] = {}  # Many rules cover the same positives.
        self._tested: Body = frozenset()

    def test_prog(self, prog: Program, prog_size: int | None = None) -> Outcome:
        self._look_ahead(prog, _ANY_NEGATIVE)
        positives = self._test_prog_pos(prog)
        tp = positives.count()
        inconsistent = (tp > 0 or len(prog) > 1) and self.test_prog_inconsistent(prog)
        return Outcome(tp, self.num_pos - tp, None, None, positives, None, inconsistent)

    def test_prog_noisy(self, prog: Program, prog_size: int) -> Outcome:
        if len(prog) > 1:
            return self._noisy_outcome(*self.test_prog_all(prog), prog_size, None)
        # Negatives count up to where neither the rule nor a specialisation could be of use. That
        # depends on the positives, so the most that could matter are asked for along with them.
        room = min(self._settings.max_body + 1, self._state.max_literals) - prog_size
        gain = self._state.best_hypothesis_mdl - prog_size
        most = max(room, gain)
        first_negatives = Asked(Question.KIND_FIRST, True, most) if most > 0 else _NEGATIVES
        self._look_ahead(prog, first_negatives)
        positives = self._test_prog_pos(prog)
        tp = positives.count()
        if tp <= prog_size:
            return Outcome(
                tp, self.num_pos - tp, None, None, positives, None, False, too_few_tp=True
            )
        limit = max(room, min(gain, tp - prog_size))
        negatives = _unpack(self._bitset(first_negatives, prog), self.num_neg)
        # In Popper's Prolog, a limit of 0 is none, and one below 0 finds nothing.
        if limit != 0 and negatives.count() > limit:
            negatives[count_n(negatives, max(limit, 0)) :] = 0
        return self._noisy_outcome(positives, _in_popper_order(negatives), prog_size, limit)

    def test_prog_all(self, prog: Program) -> tuple[frozenbitarray, frozenbitarray]:
        self.lookahead.start_over(
            (asked, rule, None) for rule in prog for asked in (_POSITIVES, _NEGATIVES)
        )
        return self._test_prog_pos(prog), self.test_prog_neg(prog)

    def _test_prog_pos(self, prog: Program) -> frozenbitarray:
        key = self._variant_key(prog)
        if key not in self._positives:
            bitset = self._bitset(_POSITIVES, prog)
            if bitset not in self._bitsets:
                self._bitsets[bitset] = frozenbitarray(_unpack(bitset, self.num_pos))
            self._positives[key] = self._bitsets[bitset]
        return self._positives[key]

    def test_prog_neg(self, prog: Program) -> frozenbitarray:
        return _in_popper_order(_unpack(self._bitset(_NEGATIVES, prog), self.num_neg))

    def test_prog_inconsistent(self, prog: Program) -> bool:
        key = self._variant_key(prog)
        if key not in self._inconsistent:
            self._inconsistent[key] = self.num_neg > 0 and any(
                self.lookahead.answer((_ANY_NEGATIVE, rule, None), self._sub_rules(rule)).holds
                for rule in prog
            )
        return self._inconsistent[key]

    def is_sat(self, prog: Program) -> bool:
        # As in Popper, a program that it has tested needs only one positive.
        if (positives := self._positives.get(self._variant_key(prog))) is not None:
            return positives.any()
        if len(prog) > 1:
            size = sum(1 + len(body) for _, body in prog)
            covered = _unpack(self._bitset(_POSITIVES, prog), self.num_pos).count()
            return covered >= (size if self._settings.noisy else 1)
        (rule,) = prog
        return self.lookahead.answer(self._enough(rule), self._generalisations(rule[1])).holds

    def is_body_sat(self, body: Body) -> bool:
        return self.lookahead.answer((_ANY, (None, body), None), self._generalisations(body)).holds

    def is_literal_redundant(self, body: Body, literal: Literal) -> bool:
        query = (_ANY, (None, body), literal)
        return not self.lookahead.answer(query, self._smaller_implications(body, literal)).holds

    def is_neg_reducible(self, body: Body, literal: Literal) -> bool:
        return not self.lookahead.answer((_ANY_NEGATIVE, (self._head, body), literal)).holds

    def diff_subs_single(self, literal: Literal) -> bool:
        return self.is_neg_reducible(frozenset(), literal)

    def has_redundant_literal(self, prog: Program) -> bool:
        return any(map(rules.has_redundant_literal, prog))

    def reduce_inconsistent(self, program: Program) -> Program:
        """Popper shortens only recursive programs."""
        return program

    def find_pointless_relations(self) -> set[Predicate]:
        """Those without facts or a declaration, and all but the first of any that are equal."""
        pointless = {each for each in self._settings.body_preds if each not in self._relations}
        missing = {name for name, _ in pointless}
        kept: dict[Hashable, list[Literal]] = {}
        for name, arity in self._settings.body_preds:
            if name in missing:
                continue
            types = tuple(self._settings.body_types.get(name, ()))
            alike = kept.setdefault((arity, types, self._relations[name, arity]), [])
            literal = (name, tuple(range(arity)))
            differs = [(_ANY, (None, frozenset([literal])), other) for other in alike]
            if all(self.lookahead.answer(query, differs).holds for query in differs):
                alike.append(literal)
            else:
                pointless.add((name, arity))
        return pointless

    def _noisy_outcome(
        self, positives: frozenbitarray, negatives: frozenbitarray, size: int, limit: int | None
    ) -> Outcome:
        tp, fp = positives.count(), negatives.count()
        fn, tn = self.num_pos - tp, self.num_neg - fp
        return Outcome(
            tp, fn, tn, fp, positives, negatives, fp > 0, fn + fp + size, too_many_fp=fp == limit
        )

    def _bitset(self, asked: Asked, prog: Program) -> bytes:
        first, *others = (
            self.lookahead.answer((asked, rule, None), self._sub_rules(rule)).bitset
            for rule in prog
        )
        if not others:
            return first
        union = reduce(or_, (int.from_bytes(each, "little") for each in (first, *others)))
        return union.to_bytes(len(first), "little")

    def _enough(self, rule: Rule) -> Query:
        k = 1 + len(rule[1]) if self._settings.noisy else self._state.min_pos_coverage
        return Asked(Question.KIND_AT_LEAST, k=k), rule, None

    def _look_ahead(self, prog: Program, negatives: Asked) -> None:
        """Asks what Popper's checks for implied and indiscriminate literals will ask too."""
        queries: list[Query] = []
        for rule in prog:
            queries += [(_POSITIVES, rule, None), (negatives, rule, None)]
            body = self._tested = rule[1]
            for literal in body:
                rest = body - {literal}
                bound = rules.variables_of(rest)
                if rest and bound.issuperset(literal[1]):
                    queries.append((_ANY, (None, rules.linked_to(literal[1], rest)), literal))
                if self._settings.non_datalog_flag:
                    bound.update(self._head[1])
                if bound.issuperset(literal[1]) and bound.issuperset(self._head[1]):
                    queries.append((_ANY_NEGATIVE, (self._head, rest), literal))
        self.lookahead.start_over(queries)

    def _smaller_bodies(self, body: Body) -> set[Body]:
        """Where Popper is likely to go next as it drops literals from the rule that it tested."""
        smaller = {whole - {literal} for whole in (body, self._tested) for literal in whole}
        return smaller - {frozenset()}

    def _sub_rules(self, rule: Rule) -> Iterator[Query]:
        for body in {rule[1], *self._smaller_bodies(rule[1])}:
            smaller = (self._head, body)
            key = self._variant_key(frozenset([smaller]))
            if key not in self._positives:
                yield _POSITIVES, smaller, None
            if key not in self._inconsistent:
                yield _ANY_NEGATIVE, smaller, None

    def _generalisations(self, body: Body) -> Iterator[Query]:
        for smaller in self._smaller_bodies(body):
            yield _ANY, (None, smaller), None
            yield self._enough((self._head, smaller))

    def _smaller_implications(self, body: Body, literal: Literal) -> Iterator[Query]:
        for other in body:
            rest = body - {other}
            if rules.variables_of(rest).issuperset(literal[1]):
                yield _ANY, (None, rules.linked_to(literal[1], rest)), literal
