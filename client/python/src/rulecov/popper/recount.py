"""True counts for the programs that Popper prints.

Popper's combiner takes its program to cover every positive, even if no rule covers some of them.
"""

from __future__ import annotations

import math
from functools import reduce
from operator import and_
from typing import NamedTuple

from rulecov.dataset import Dataset
from rulecov.popper.rules import Literal, Program, independent_parts, spell_rule
from rulecov.questions import Question


class Score(NamedTuple):
    """In Popper's order."""

    tp: int
    fn: int
    tn: int
    fp: int

    def __str__(self) -> str:
        return f"TP:{self.tp} FN:{self.fn} TN:{self.tn} FP:{self.fp}"


def recount(data: Dataset, head: Literal, program: Program) -> Score:
    """Goes around the tester, whose caches steer Popper's search."""
    positives, negatives = data.examples.get((head[0], len(head[1])), (0, 0))
    with data.questions() as stream:

        def covered(of_negatives: bool) -> int:
            union = 0
            for rule in program:
                # A rule of the joiner's may pass our limits on size, but none of its parts does.
                parts = [
                    Question.bitset(spell_rule(part), negatives=of_negatives)
                    for part in independent_parts(rule)
                ]
                union |= reduce(and_, map(int, stream.ask(*parts, work_budget=math.inf)))
            return union.bit_count()

        tp, fp = covered(False), covered(True)
    return Score(tp, positives - tp, negatives - fp, fp)
