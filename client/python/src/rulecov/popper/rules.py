"""Popper's rules: their spelling, and what can be told from them without data."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cache

Literal = tuple[str, tuple[int, ...]]
"""A predicate and its variables."""
Body = frozenset[Literal]
Rule = tuple[Literal | None, Body]
Program = Collection[Rule]


@cache
def spell(literal: Literal) -> str:
    predicate, variables = literal
    return f"{predicate}({','.join(f'V{each}' for each in variables)})" if variables else predicate


def spell_rule(rule: Rule, denied: Literal | None = None) -> str:
    """A rule without a head becomes a query. `denied` joins the body, negated."""
    head, body = rule
    goals = list(map(spell, body))
    if denied:
        goals.append("\\+" + spell(denied))
    return f"{spell(head) + ':-' if head else '?-'} {','.join(goals)}"


def variables_of(body: Body) -> set[int]:
    return {variable for _, variables in body for variable in variables}


def linked_to(variables: Iterable[int], body: Body) -> Body:
    """The literals that a chain of shared variables links to `variables`."""
    reached = set(variables)
    apart = set(body)
    while linked := [literal for literal in apart if not reached.isdisjoint(literal[1])]:
        apart.difference_update(linked)
        for _, more in linked:
            reached.update(more)
    return body - apart if apart else body


def independent_parts(rule: Rule) -> Iterator[Rule]:
    """Rules that share only the head's variables. The rule covers what all of them cover."""
    head, body = rule
    bound = set(head[1]) if head else set()
    parts: list[Body] = []
    for literal in body:
        joins = set(literal[1]) - bound
        apart = [part for part in parts if joins.isdisjoint(variables_of(part))]
        parts = [*apart, frozenset([literal]).union(*set(parts).difference(apart))]
    return ((head, part) for part in parts)


def has_redundant_literal(rule: Rule) -> bool:
    """Whether the rule theta-subsumes itself less one literal."""
    head, body = rule
    if len({predicate for predicate, _ in body}) == len(body):
        return False
    fixed = {variable: variable for variable in head[1]} if head else {}
    return any(
        _maps_into([literal, *(body - {literal})], body - {literal}, fixed) for literal in body
    )


def _maps_into(literals: list[Literal], targets: Body, mapping: dict[int, int]) -> bool:
    if not literals:
        return True
    return any(
        _maps_into(literals[1:], targets, extended)
        for extended in _matches(literals[0], targets, mapping)
    )


def _matches(literal: Literal, targets: Body, mapping: dict[int, int]) -> Iterator[dict[int, int]]:
    predicate, variables = literal
    for other, images in targets:
        if other == predicate and len(images) == len(variables):
            extended = mapping.copy()
            if all(
                extended.setdefault(*pair) == pair[1]
                for pair in zip(variables, images, strict=True)
            ):
                yield extended
