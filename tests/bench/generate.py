#!/usr/bin/env python3
"""Writes seeded workloads, each a folder of bk.pl, exs.pl and rules.pl, and for some bias.pl.

At scale 1 most have 4,000 examples, 5,000 rules and 40,000 to 140,000 facts. But `million` has a
million rules on 40 examples, and `large` has 10 million facts and a million examples.
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import domains
import hard_data
import hard_rules
from enumeration import Bias, enumerate_rules


@dataclass(frozen=True)
class Kind:
    clauses: Callable[[int, random.Random], domains.Clauses]
    bias: Bias
    # If unset, the rules are enumerated from the bias.
    draw_rules: Callable[[int, random.Random], list[str]] | None = None
    examples: int = 4000
    rules: int = 5000


KINDS = {
    "machines": Kind(domains.machines, domains.MACHINES),
    "boards": Kind(domains.boards, domains.BOARDS),
    "graph": Kind(domains.graph, domains.GRAPH),
    "molecules": Kind(domains.molecules, domains.MOLECULES),
    "people": Kind(domains.people, domains.PEOPLE),
    "cycles": Kind(hard_rules.cycles, hard_rules.CYCLES, hard_rules.cyclic_rules),
    "power-law": Kind(hard_data.power_law, hard_data.POWER_LAW),
    "wide": Kind(hard_data.wide, hard_data.WIDE),
    "chains": Kind(hard_rules.chains, hard_rules.CHAINS, hard_rules.chain_rules, rules=1000),
    "negation": Kind(hard_data.negation, hard_data.NEGATION),
    "unshared": Kind(hard_rules.unshared, hard_rules.UNSHARED, hard_rules.unshared_rules),
    "million": Kind(
        hard_rules.trains, hard_rules.TRAINS, hard_rules.train_rules, examples=40, rules=10**6
    ),
    "large": Kind(hard_data.large, hard_data.LARGE, examples=10**6, rules=200),
}


def write_workload(
    parent: Path, name: str, scale: float = 1, rules: int | None = None, seed: int = 1
) -> Path:
    """Writes one kind to `parent/name`. The rules depend on the seed but not on the scale."""
    kind, folder = KINDS[name], parent / name
    folder.mkdir(parents=True, exist_ok=True)
    count = max(1, round(scale * kind.examples))
    with (folder / "bk.pl").open("w") as facts, (folder / "exs.pl").open("w") as examples:
        facts.writelines(f":- dynamic {mode.name}/{len(mode.types)}.\n" for mode in kind.bias.body)
        for clause in kind.clauses(count, random.Random(seed)):
            (examples if clause.startswith(("pos(", "neg(")) else facts).write(f"{clause}.\n")
    most, rng = rules or kind.rules, random.Random(seed)
    texts = kind.draw_rules(most, rng) if kind.draw_rules else enumerate_rules(kind.bias, most, rng)
    (folder / "rules.pl").write_text("".join(f"{text}\n" for text in texts))
    if not (kind.draw_rules or kind.bias.constants):
        (folder / "bias.pl").write_text(kind.bias.for_popper())
    return folder


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scale", type=float, default=1, help="of generated facts and examples")
    add("--rules", type=int, help="at most, per generated workload")
    add("--seed", type=int, default=1, help="of generated workloads")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets one folder per kind")
    parser.add_argument("--kind", choices=KINDS, action="extend", nargs="+", help="default: all")
    add_options(parser)
    options = parser.parse_args()
    for name in options.kind or KINDS:
        print(write_workload(options.folder, name, options.scale, options.rules, options.seed))


if __name__ == "__main__":
    main()
