"""Tasks whose rules are hard: cyclic, long, unrelated to each other, or very many."""

import itertools
import random
from collections.abc import Callable, Iterable, Sequence

from domains import Clauses, example
from enumeration import Bias, parse_mode, parse_modes

# The two variables, by number, of each binary atom of a body.
Shape = Sequence[tuple[int, int]]
Edge = tuple[str, int, int]


def draw_rules(count: int, draw: Callable[[], str | None]) -> list[str]:
    """Returns up to `count` distinct rules, shortest first."""
    rules: dict[str, None] = {}
    for _ in range(50 * count):
        if rule := draw():
            rules[rule] = None
        if len(rules) == count:
            break
    return sorted(rules, key=lambda rule: rule.count("("))


def label(shape: Shape, relations: Sequence[str], rng: random.Random) -> list[Edge]:
    """Gives each edge a relation and a direction."""
    return [
        (rng.choice(relations), *(ends if rng.random() < 0.5 else (ends[1], ends[0])))
        for ends in shape
    ]


def rule_text(head: str, edges: Iterable[Edge], *others: str) -> str:
    atoms = (f"{relation}(V{one},V{other})" for relation, one, other in edges)
    return f"{head}:-{','.join((*atoms, *others))}."


def path(length: int) -> list[tuple[int, int]]:
    """From variable 0 to variable 1."""
    return list(itertools.pairwise((0, *range(2, length + 1), 1)))


TIES = ("calls", "mails", "meets", "trusts", "helps", "visits")
MOTIFS: tuple[Shape, ...] = (
    ((0, 1), (1, 2), (2, 0)),  # Triangle.
    ((0, 1), (1, 2), (2, 3), (3, 0)),  # Square.
    ((0, 1), (1, 2), (2, 3), (3, 1)),  # Triangle at a neighbour.
    ((0, 1), (1, 2), (2, 0), (2, 3), (3, 0)),  # Diamond, held by its chord.
    ((0, 1), (0, 2), (1, 2), (1, 3), (2, 3)),  # Diamond, held by a tip.
    ((0, 1), (1, 2), (2, 3), (3, 4), (4, 0)),  # Pentagon.
    ((0, 1), (1, 2), (2, 3), (3, 4), (4, 1)),  # Square at a neighbour.
    ((0, 1), (1, 2), (2, 0), (2, 3), (3, 0), (3, 1)),  # Clique.
    ((0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 1)),  # House.
)


def cycles(examples: int, rng: random.Random) -> Clauses:
    """A social network of close communities, with some ties between them."""
    start = 0
    while start < examples:
        community = range(start, min(examples, start + rng.randint(6, 40)))
        for person in community:
            ties = rng.randint(4, 28)
            for tie in rng.choices(TIES, k=ties):
                other = rng.choice(community) if rng.random() < 0.8 else rng.randrange(examples)
                if other != person:
                    yield f"{tie}(h{person},h{other})"
            yield example(ties > len(community), f"central(h{person})")
        start = community.stop


CYCLES = Bias(
    parse_mode("central(person)"),
    parse_modes(" ".join(f"{tie}(person,person)" for tie in TIES)),
    max_literals=6,
    max_variables=5,
)


def cyclic_rules(count: int, rng: random.Random) -> list[str]:
    return draw_rules(count, lambda: rule_text("central(V0)", label(rng.choice(MOTIFS), TIES, rng)))


def ring(nodes: int, relations: Sequence[str], reach: int, rng: random.Random) -> Clauses:
    """Each relation takes each node to 1.4 nearby ones, on average."""
    for relation, node in itertools.product(relations, range(nodes)):
        for _ in range(rng.choice((0, 1, 1, 2, 3))):
            yield f"{relation}(n{node},n{(node + rng.randint(-reach, reach)) % nodes})"


def pairs(head: str, examples: int, nodes: int, reach: int, rng: random.Random) -> Clauses:
    for _ in range(examples):
        node, step = rng.randrange(nodes), rng.randint(-reach, reach)
        yield example(2 * abs(step) < reach, f"{head}(n{node},n{(node + step) % nodes})")


FLOWS = ("assigns", "loads", "stores", "passes", "returns")


def chains(examples: int, rng: random.Random) -> Clauses:
    """A program's data flow, in which values travel far by short steps."""
    yield from ring(2 * examples, FLOWS, 12, rng)
    yield from pairs("flows", examples, 2 * examples, 40, rng)


CHAINS = Bias(
    parse_mode("flows(node,node)"),
    parse_modes(" ".join(f"{flow}(node,node)" for flow in FLOWS)),
    max_literals=14,
    max_variables=15,
)


def chain_rules(count: int, rng: random.Random) -> list[str]:
    """Paths of 6 to 14 steps, as a learner draws them by random walks."""
    return draw_rules(
        count, lambda: rule_text("flows(V0,V1)", label(path(rng.randint(6, 14)), FLOWS, rng))
    )


PROPERTIES = tuple(f"r{number}" for number in range(200))


def unshared(examples: int, rng: random.Random) -> Clauses:
    """A knowledge graph with many relations."""
    nodes = max(1, examples // 8)
    yield from ring(nodes, PROPERTIES, 6, rng)
    yield from pairs("related", examples, nodes, 12, rng)


UNSHARED = Bias(
    parse_mode("related(node,node)"),
    parse_modes(" ".join(f"{name}(node,node)" for name in PROPERTIES)),
    max_literals=5,
    max_variables=6,
)


def unshared_rules(count: int, rng: random.Random) -> list[str]:
    """Paths, some with a branch. No two rules join the same two columns at a join variable."""
    used: set[frozenset[tuple[str, bool]]] = set()

    def draw() -> str | None:
        length = rng.randint(2, 4)
        branch = [(rng.randint(2, length), length + 1)] if rng.random() < 0.4 else []
        edges = label(path(length) + branch, PROPERTIES, rng)
        joins = {
            frozenset(pair)
            for variable in range(2, length + 1)
            for pair in itertools.combinations(
                [(name, ends[0] == variable) for name, *ends in edges if variable in ends], 2
            )
        }
        if joins & used:
            return None
        used.update(joins)
        return rule_text("related(V0,V1)", edges)

    return draw_rules(count, draw)


CAR_TRAITS = (("long", "short"), ("open_top", "closed", "peaked"), ("two_axles", "three_axles"))
LOAD_SHAPES = ("circle", "triangle", "box")
CAR_ORDERS = ("next_car", "ahead", "same_roof")


def trains(examples: int, rng: random.Random) -> Clauses:
    """After Michalski's trains."""
    for train in range(examples):
        cars = {
            f"c{train}_{number}": [rng.choice(choices) for choices in CAR_TRAITS]
            for number in range(rng.randint(3, 7))
        }
        for car, traits in cars.items():
            yield f"has_car(t{train},{car})"
            yield from (f"{trait}({car})" for trait in traits)
            for load in range(rng.randint(0, 3)):
                yield f"has_load({car},{car}_{load})"
                yield f"{rng.choice(LOAD_SHAPES)}({car}_{load})"
        yield from (f"next_car({one},{other})" for one, other in itertools.pairwise(cars))
        yield from (f"ahead({one},{other})" for one, other in itertools.combinations(cars, 2))
        for one, other in itertools.permutations(cars, 2):
            if cars[one][1] == cars[other][1]:
                yield f"same_roof({one},{other})"
        positive = any(traits[:2] == ["short", "closed"] for traits in cars.values())
        yield example(positive, f"east(t{train})")


TRAINS = Bias(
    parse_mode("east(train)"),
    parse_modes(
        "has_car(train,car) has_load(car,load) "
        + "".join(f"{order}(car,car) " for order in CAR_ORDERS)
        + "".join(f"{trait}(car) " for choices in CAR_TRAITS for trait in choices)
        + " ".join(f"{shape}(load)" for shape in LOAD_SHAPES)
    ),
    max_literals=12,
    max_variables=7,
)


def train_rules(count: int, rng: random.Random) -> list[str]:
    """Rules about three cars. Drawn from a product, since refining a million takes too long."""

    def descriptions(car: int, links: list[str]) -> list[str]:
        load = f"has_load(V{car},L{car})"
        groups = [[f"{trait}(V{car})" for trait in choices] for choices in CAR_TRAITS]
        groups.append([load, *(f"{load},{shape}(L{car})" for shape in LOAD_SHAPES)])
        return [
            ",".join((link, *traits))
            for size in range(3)
            for chosen in itertools.combinations(groups, size)
            for traits in itertools.product(*chosen)
            for link in links
            if size > 0 or "V0" not in link
        ]

    first, second, third = (
        descriptions(
            car,
            [f"has_car(V0,V{car})"]
            + [f"{order}(V{known},V{car})" for order in CAR_ORDERS for known in range(1, car)],
        )
        for car in (1, 2, 3)
    )
    space = len(first) * len(second) * len(third)
    rules = []
    for number in sorted(rng.sample(range(space), min(count, space))):
        rest, k = divmod(number, len(third))
        i, j = divmod(rest, len(second))
        rules.append(f"east(V0):-{first[i]},{second[j]},{third[k]}.")
    return sorted(rules, key=lambda rule: rule.count("("))
