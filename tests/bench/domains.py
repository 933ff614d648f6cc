"""Tasks like those that rule learners are usually given, each with its space of rules."""

import itertools
import random
from collections.abc import Iterator

from enumeration import Bias, parse_mode, parse_modes

# Facts and examples, in any mix, without their full stops.
Clauses = Iterator[str]


def example(positive: bool, head: str) -> str:
    return f"{'pos' if positive else 'neg'}({head})"


COLOURS = ("red", "green", "blue", "black")
SHAPES = ("round", "square", "flat")


def machines(examples: int, rng: random.Random) -> Clauses:
    """Trees of parts with attributes: many small, disjoint neighbourhoods."""
    for machine in range(examples):
        positive = False
        for number in range(rng.randint(1, 3)):
            part = f"p{machine}_{number}"
            colour = rng.choice(COLOURS)
            yield f"has_part(m{machine},{part})"
            yield f"{colour}({part})"
            yield f"{rng.choice(('heavy', 'light'))}({part})"
            for fitting in range(rng.choice((0, 1, 1, 2))):
                shape = rng.choice(SHAPES)
                yield f"holds({part},{part}_{fitting})"
                yield f"{shape}({part}_{fitting})"
                positive |= colour == "red" and shape == "round"
        yield example(positive, f"f(m{machine})")


MACHINES = Bias(
    parse_mode("f(machine)"),
    parse_modes(
        "has_part(machine,part) holds(part,fitting) heavy(part) light(part) "
        + " ".join(f"{colour}(part)" for colour in COLOURS)
        + "".join(f" {shape}(fitting)" for shape in SHAPES)
    ),
    max_literals=7,
    max_variables=6,
)


def boards(examples: int, rng: random.Random) -> Clauses:
    """Game states: dense relations of arity 3 and 4 over small domains."""
    side = range(1, 7)
    squares = list(itertools.product(side, side))
    yield from ("first(x)", "second(o)", "empty(b)", "opponent(x,o)", "opponent(o,x)")
    for line in side:
        yield f"{'rim' if line in (side[0], side[-1]) else 'inner'}({line})"
        yield from (f"after({line},{later})" for later in side if later == line + 1)
    for state in range(max(1, examples // 4)):
        marks = {square: rng.choice("xob") for square in squares}
        yield from (f"cell({state},{x},{y},{mark})" for (x, y), mark in marks.items())
        player, move = rng.choice("xo"), rng.choice(squares)
        yield f"control({state},{player})"
        yield f"does({state},{move[0]},{move[1]})"
        marks[move] = player
        for x, y in (move, *rng.sample(squares, 3)):
            mark = rng.choice("xob")
            yield example(marks[x, y] == mark, f"next_cell({state},{x},{y},{mark})")


BOARDS = Bias(
    parse_mode("next_cell(state,line,line,mark)"),
    parse_modes(
        "cell(state,line,line,mark) does(state,line,line) control(state,mark) after(line,line) "
        "opponent(mark,mark) first(mark) second(mark) empty(mark) rim(line) inner(line)"
    ),
    max_literals=5,
    max_variables=7,
    context="state",
)

LINKS = ("cites", "follows", "part_of", "similar", "mentions", "kind_of")


def graph(examples: int, rng: random.Random) -> Clauses:
    """A sparse graph whose degrees and relation sizes are skewed, with some local cycles."""
    nodes = 3 * examples
    sizes = list(itertools.accumulate(1 / rank for rank in range(1, len(LINKS) + 1)))

    def neighbour(node: int) -> int:
        if rng.random() < 0.4:
            return (node + rng.randint(-8, 8)) % nodes
        return int(nodes * rng.random() ** 2)

    for _ in range(examples):
        walk = [rng.randrange(nodes)]
        for link in rng.choices(LINKS, cum_weights=sizes, k=10):
            walk.append(neighbour(walk[-1]))
            yield f"{link}(n{walk[-2]},n{walk[-1]})"
        positive = rng.random() < 0.5
        other = walk[rng.randint(1, 3)] if positive else neighbour(walk[0])
        yield example(positive, f"linked(n{walk[0]},n{other})")


GRAPH = Bias(
    parse_mode("linked(node,node)"),
    parse_modes(" ".join(f"{link}(node,node)" for link in LINKS)),
    max_literals=4,
    max_variables=5,
    closed=True,
)

ELEMENTS = ("c", "c", "c", "c", "h", "h", "h", "o", "n", "cl")
CHARGES = ("-0.4", "-0.1", "0.0", "0.1", "0.8")
BOND_ORDERS = ("1", "1", "1", "2", "7")


def molecules(examples: int, rng: random.Random) -> Clauses:
    """Wide relations that repeat the molecule in every row. An example is one atom of one."""
    for molecule in range(max(1, examples // 4)):
        atoms = [f"a{molecule}_{number}" for number in range(rng.randint(8, 18))]
        elements = rng.choices(ELEMENTS, k=len(atoms))
        for atom, element in zip(atoms, elements, strict=True):
            yield f"atom(d{molecule},{atom},{element},{rng.randint(1, 8)},{rng.choice(CHARGES)})"
        bonds = [(rng.randrange(max(0, i - 3), i), i) for i in range(1, len(atoms))]
        bonds += [(start, start + 5) for start in rng.sample(range(len(atoms) - 5), 2)]
        beside_oxygen = set()
        for pair in bonds:
            order = rng.choice(BOND_ORDERS)
            for one, other in (pair, pair[::-1]):
                yield f"bond(d{molecule},{atoms[one]},{atoms[other]},{order})"
                if elements[other] == "o":
                    beside_oxygen.add(one)
        for site in rng.sample(range(len(atoms)), 4):
            yield example(site in beside_oxygen, f"reacts(d{molecule},{atoms[site]})")


MOLECULES = Bias(
    parse_mode("reacts(molecule,atom)"),
    parse_modes("atom(molecule,atom,element,class,charge) bond(molecule,atom,atom,order)"),
    max_literals=4,
    max_variables=7,
    context="molecule",
    constants={
        "element": ELEMENTS,
        "class": tuple("12345678"),
        "charge": CHARGES,
        "order": BOND_ORDERS,
    },
)

TOWNS = tuple(f"town{number}" for number in range(12))
TRADES = ("baker", "clerk", "farmer", "nurse", "smith", "teacher")
GRADES = tuple("12345")


def people(examples: int, rng: random.Random) -> Clauses:
    """Records and a social network, for rules with constants, negation and inequality."""
    for person in range(examples):
        trade = rng.choice(TRADES)
        yield f"works_as(h{person},{trade})"
        yield f"lives_in(h{person},{rng.choice(TOWNS)})"
        yield f"born_in(h{person},{rng.choice(TOWNS)})"
        yield f"grade(h{person},{rng.choice(GRADES)})"
        for relation, most in (("parent", 3), ("knows", 8)):
            for _ in range(rng.randint(0, most)):
                yield f"{relation}(h{person},h{(person + rng.randint(1, 30)) % examples})"
        retired = rng.random() < 0.3
        if retired:
            yield f"retired(h{person})"
        yield example(trade == "nurse" and not retired, f"on_call(h{person})")


PEOPLE = Bias(
    parse_mode("on_call(person)"),
    parse_modes(
        "works_as(person,trade) lives_in(person,town) born_in(person,town) grade(person,grade) "
        "parent(person,person) knows(person,person) retired(person)"
    ),
    max_literals=5,
    max_variables=4,
    constants={"town": TOWNS, "trade": TRADES, "grade": GRADES},
    test_share=0.35,
)
