"""Rules as a top-down learner enumerates them: by size, each a refinement of a shorter one."""

import random
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Mode:
    """A relation and the types of its arguments."""

    name: str
    types: tuple[str, ...]


def parse_mode(text: str) -> Mode:
    """Reads "has_part(machine,part)"."""
    name, types = text.rstrip(")").split("(")
    return Mode(name, tuple(types.split(",")))


def parse_modes(text: str) -> tuple[Mode, ...]:
    return tuple(map(parse_mode, text.split()))


@dataclass(frozen=True)
class Bias:
    """The space of rules to draw from."""

    head: Mode
    body: tuple[Mode, ...]
    max_literals: int
    max_variables: int
    # By type, the constants that may stand for a variable.
    constants: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The share of refinements that add a negated atom or an inequality.
    test_share: float = 0.0
    # Whether the body must join all head variables together.
    closed: bool = False
    # A type of the head, such as a game state, of which a rule has no second variable.
    context: str | None = None

    def for_popper(self) -> str:
        """The text of a bias.pl, which cannot say constants, negation or inequality."""
        lines = [f"max_body({self.max_literals}).", f"max_vars({self.max_variables})."]
        for mode in (self.head, *self.body):
            role = "head_pred" if mode is self.head else "body_pred"
            types = ",".join(mode.types) + "," * (len(mode.types) == 1)
            lines += [f"{role}({mode.name},{len(mode.types)}).", f"type({mode.name},({types}))."]
        return "".join(f"{line}\n" for line in lines)


@dataclass(frozen=True)
class Rule:
    """Literals in an order that suits Prolog: each shares a variable with those before it."""

    literals: tuple[str, ...]
    types: tuple[str, ...]  # By variable, the head's first.
    reached: frozenset[int]  # The variables that the next literal may start from.


def _arguments(
    rule: Rule, mode: Mode, bias: Bias, rng: random.Random, may_bind: bool
) -> tuple[list[int | str], tuple[str, ...]] | None:
    """Picks variables (by number) and constants for `mode`, and returns the types after it."""
    links = [
        (place, variable)
        for place, kind in enumerate(mode.types)
        for variable in sorted(rule.reached)
        if rule.types[variable] == kind
    ]
    if not links:
        return None
    link_place, link = rng.choice(links)
    types = list(rule.types)
    arguments: list[int | str] = []
    for place, kind in enumerate(mode.types):
        known = [
            variable
            for variable, its_kind in enumerate(rule.types)
            if its_kind == kind and variable != link and variable not in arguments
        ]
        has_room = len(types) < bias.max_variables and kind != bias.context
        if place == link_place:
            arguments.append(link)
        elif kind in bias.constants and rng.random() < 0.6:
            arguments.append(rng.choice(bias.constants[kind]))
        elif known and (rng.random() < 0.5 or not has_room):
            arguments.append(rng.choice(known))
        elif has_room and may_bind:
            arguments.append(len(types))
            types.append(kind)
        else:
            arguments.append("_")
    return arguments, tuple(types)


def _refine(rule: Rule, bias: Bias, rng: random.Random) -> Rule | None:
    is_test = bool(rule.literals) and rng.random() < bias.test_share
    if is_test and rng.random() < 0.5:
        pairs = [
            f"V{left}\\=V{right}"
            for left in sorted(rule.reached)
            for right in sorted(rule.reached)
            if left < right and rule.types[left] == rule.types[right]
        ]
        if not pairs:
            return None
        return Rule((*rule.literals, rng.choice(pairs)), rule.types, rule.reached)
    mode = rng.choice(bias.body)
    picked = _arguments(rule, mode, bias, rng, may_bind=not is_test)
    if picked is None:
        return None
    arguments, types = picked
    text = ",".join(f"V{term}" if isinstance(term, int) else term for term in arguments)
    literal = f"{mode.name}({text})"
    if is_test:
        return Rule((*rule.literals, f"\\+ {literal}"), types, rule.reached)
    reached = rule.reached | {term for term in arguments if isinstance(term, int)}
    return Rule((*rule.literals, literal), types, reached)


def enumerate_rules(bias: Bias, count: int, rng: random.Random) -> list[str]:
    """Returns up to `count` distinct rules, shortest first, with more of each longer size."""
    head_variables = frozenset(range(len(bias.head.types)))
    head = f"{bias.head.name}({','.join(f'V{i}' for i in sorted(head_variables))})"
    parents = [Rule((), bias.head.types, frozenset({0}) if bias.closed else head_variables)]
    rules: list[str] = []
    for size in range(1, bias.max_literals + 1):
        goal = len(rules) + (count - len(rules)) // 2 ** (bias.max_literals - size)
        children: dict[frozenset[str], Rule] = {}
        for _ in range(20 * (goal - len(rules)) + 100):
            child = _refine(rng.choice(parents), bias, rng)
            if child is None or len(key := frozenset(child.literals)) < size or key in children:
                continue
            children[key] = child
            if head_variables <= child.reached and len(rules) < count:
                rules.append(f"{head}:-{','.join(child.literals)}.")
                if len(rules) >= goal:
                    break
        parents = list(children.values())
        if not parents:
            break
    return rules
