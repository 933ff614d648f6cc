"""Rules as SQL, over tables whose columns c0, c1 and so on hold values coded as integers."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

import rulecov
from rulecov.values import Value


class Constant(NamedTuple):
    value: Value


# A variable is its binding code, so that head position n is n.
Term = int | Constant
Signature = tuple[str, int]
# The SQL expression for each term that is bound.
Bindings = dict[Term, str]


class Atom(NamedTuple):
    name: str
    terms: Sequence[Term]


@dataclass(frozen=True)
class Rule:
    head: Signature
    body: list[Atom]
    negated: list[Atom]
    unequal: list[Sequence[Term]]
    # Pairs that start with a head position: how a head repeats a variable or holds a constant.
    equal: list[Sequence[Term]]


def rules_of(batch: rulecov.FlatBatch, positions: Sequence[int]) -> list[Rule]:
    a = {
        field.name: np.asarray(getattr(batch, field.name), np.uint32).tolist()
        for field in fields(batch)
        if str(field.type) == "ArrayLike"
    }
    terms: list[Term] = a["binding_codes"]
    for position, slot in zip(a["constant_positions"], a["constant_slots"], strict=True):
        terms[position] = Constant(batch.constants[slot])
    negated = set(a["negated_atoms"])
    rules = {}
    for position in positions:
        name = batch.head_names[a["head_slots"][position]] if a["head_slots"] else ""
        rule = rules[position] = Rule((name, a["head_arities"][position]), [], [], [], [])
        first = a["body_offsets"][position]
        for atom in range(first, first + a["body_lengths"][position]):
            (name, arity), start = (
                batch.relations[a["atom_slots"][atom]],
                a["binding_offsets"][atom],
            )
            side = rule.negated if atom in negated else rule.body
            side.append(Atom(name, terms[start : start + arity]))
    comparisons = (a[f"comparison_{name}"] for name in ("patterns", "kinds", "offsets"))
    for position, is_equality, start in zip(*comparisons, strict=True):
        if position in rules:
            side_of_pair = rules[position].equal if is_equality else rules[position].unequal
            side_of_pair.append(terms[start : start + 2])
    return list(rules.values())


@dataclass(frozen=True)
class Translator:
    relations: Mapping[Signature, str]
    # Each has a further column, `positive`.
    examples: Mapping[Signature, str]
    code: Callable[[Value], int]

    def coverage(self, rule: Rule) -> str:
        """Counts the positives and the negatives that the rule covers."""
        bound = self._constants(rule) | {n: f"e.c{n}" for n in range(rule.head[1])}
        body = self._body(rule, bound)
        conditions = [f"{bound[one]} = {bound[other]}" for one, other in rule.equal]
        return f"""
            SELECT count(*) FILTER (positive), count(*) FILTER (NOT positive)
            FROM {self.examples[rule.head]} e
            WHERE {" AND ".join([*conditions, f"EXISTS (SELECT 1 {body})"])}"""

    def measures(self, rule: Rule, functional: int, object_identity: bool) -> str:
        """Counts support, body size and PCA body size. `functional` is the head's such column."""
        head: list[Term] = [0, 1]
        for position, term in rule.equal:
            head[head.index(position)] = term
        variables = [n for n, term in enumerate(head) if not isinstance(term, Constant)]
        known = variables[0] if len({head[n] for n in variables}) == 1 else functional
        unequal, unnamed = rule.unequal, -1
        # An empty body ranges over the column of the head's relation in which its variable stands.
        atoms = rule.body or [
            Atom(rule.head[0], [term if n in variables else unnamed for n, term in enumerate(head)])
        ]
        if object_identity:
            named = dict.fromkeys((*head, *(term for atom in rule.body for term in atom.terms)))
            unequal = [*unequal, *itertools.combinations(named, 2)]
        bound = self._constants(rule)
        body = self._body(Rule(rule.head, atoms, rule.negated, unequal, []), bound)
        table = self.relations[rule.head]
        return f"""
            SELECT count(h.c0), count(*),
                   count(*) FILTER (p.c{known} IN (SELECT c{known} FROM {table}))
            FROM (SELECT DISTINCT {bound[head[0]]} AS c0, {bound[head[1]]} AS c1 {body}) p
            LEFT JOIN {table} h ON h.c0 = p.c0 AND h.c1 = p.c1"""

    def _constants(self, rule: Rule) -> Bindings:
        groups = (*(atom.terms for atom in rule.body + rule.negated), *rule.unequal, *rule.equal)
        terms = itertools.chain.from_iterable(groups)
        return {term: str(self.code(term.value)) for term in terms if isinstance(term, Constant)}

    def _body(self, rule: Rule, bound: Bindings) -> str:
        """FROM and WHERE. Binds the variables of the positive atoms."""
        join = self._join(rule.body, "t", bound)
        tests = [f"{bound[one]} <> {bound[other]}" for one, other in rule.unequal]
        for atom in rule.negated:
            tests.append(f"NOT EXISTS (SELECT 1 {self._join([atom], 'n', dict(bound))})")
        return " AND ".join([join, *tests])

    def _join(self, atoms: Sequence[Atom], prefix: str, bound: Bindings) -> str:
        sources, conditions = [], ["true"]
        for number, (name, terms) in enumerate(atoms):
            sources.append(f"{self.relations[name, len(terms)]} {prefix}{number}")
            for place, term in enumerate(terms):
                column = f"{prefix}{number}.c{place}"
                if bound.setdefault(term, column) != column:
                    conditions.append(f"{column} = {bound[term]}")
        return f"FROM {', '.join(sources) or '(SELECT 1)'} WHERE {' AND '.join(conditions)}"
