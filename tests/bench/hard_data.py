"""Tasks whose data is hard: skewed, wide, full of exceptions, or large."""

import itertools
import random
from collections.abc import Callable

from domains import Clauses, example
from enumeration import Bias, parse_mode, parse_modes


def zipf(count: int, exponent: float, rng: random.Random) -> Callable[[], int]:
    """Draws numbers below `count` by a power law. Their order says nothing of their frequency."""
    numbers = rng.sample(range(count), count)
    weights = list(itertools.accumulate(rank**-exponent for rank in range(1, count + 1)))
    return lambda: rng.choices(numbers, cum_weights=weights)[0]


def power_law(examples: int, rng: random.Random) -> Clauses:
    """A recommender's log, in which a few users, items and tags have most of the rows."""
    items = max(2, examples // 2)
    user, item, tag = zipf(examples, 0.7, rng), zipf(items, 1, rng), zipf(items // 10 + 1, 1, rng)
    for _ in range(examples):
        fan, idol, bought = rng.randrange(examples), user(), item()
        yield from (f"follows(u{fan},u{idol})", f"bought(u{idol},i{bought})")
        yield f"follows(u{user()},u{user()})"
        yield f"bought(u{user()},i{item()})"
        yield from (f"viewed(u{user()},i{item()})" for _ in range(3))
        yield f"tagged(i{rng.randrange(items)},t{tag()})"
        yield f"subscribes(u{user()},t{tag()})"
        yield f"goes_with(i{item()},i{item()})"
        positive = rng.random() < 0.5
        yield example(positive, f"wants(u{fan},i{bought if positive else rng.randrange(items)})")


POWER_LAW = Bias(
    parse_mode("wants(user,item)"),
    parse_modes(
        "follows(user,user) bought(user,item) viewed(user,item) tagged(item,tag) "
        "subscribes(user,tag) goes_with(item,item)"
    ),
    max_literals=5,
    max_variables=6,
    closed=True,
)

DAYS = tuple("1234567")
CARRIERS = ("ax", "bx", "cx", "dx")
CABINS = ("economy", "economy", "premium", "business")
CHANNELS = ("web", "app", "agent")
DELAYS = ("none", "none", "short", "long")


def wide(examples: int, rng: random.Random) -> Clauses:
    """A warehouse's tables, of arity 6 to 10."""
    airport = zipf(examples // 40 + 2, 0.5, rng)
    flights = [
        (f"a{airport()}", f"a{airport()}", rng.choice(DAYS), rng.choice(CARRIERS))
        for _ in range(examples)
    ]
    delays = rng.choices(DELAYS, k=examples)
    for number, flight in enumerate(flights):
        yield f"flight(f{number},{','.join(flight)},{delays[number]})"
    for person in range(examples):
        positive = False
        for _ in range(rng.randint(2, 8)):
            number = rng.randrange(examples)
            origin, _, day, carrier = flights[number]
            cabin, channel = rng.choice(CABINS), rng.choice(CHANNELS)
            payer = person if rng.random() < 0.6 else rng.randrange(examples)
            trip = f"{','.join(flights[number])},{cabin},{channel},{rng.choice(DAYS)}"
            yield f"ticket(p{person},p{payer},f{number},{trip})"
            if rng.random() < 0.5:
                filed = f"{rng.choice((day, *DAYS))},{rng.choice(CHANNELS)},{rng.choice(DELAYS)}"
                yield f"claim(p{person},f{number},{origin},{carrier},{filed})"
                positive |= delays[number] == "long"
        for _ in range(rng.randint(0, 3)):
            card = f"{rng.choice(CARRIERS)},{rng.choice(CABINS)},{rng.choice(CHANNELS)}"
            yield f"loyalty(p{person},p{rng.randrange(examples)},a{airport()},{card})"
        yield example(positive, f"leaves(p{person})")


WIDE = Bias(
    parse_mode("leaves(person)"),
    parse_modes(
        "flight(flight,airport,airport,day,carrier,delay) "
        "ticket(person,person,flight,airport,airport,day,carrier,cabin,channel,day) "
        "claim(person,flight,airport,carrier,day,channel,delay) "
        "loyalty(person,person,airport,carrier,cabin,channel)"
    ),
    max_literals=3,
    max_variables=12,
    constants={"cabin": CABINS, "channel": CHANNELS, "delay": DELAYS},
)

ROLES = ("admin", "auditor", "editor", "guest", "staff")
LEVELS = tuple("1234")
ACTIONS = ("read", "write", "share")


def negation(examples: int, rng: random.Random) -> Clauses:
    """An access log, whose policy is mostly exceptions."""
    users, teams = max(1, examples // 2), examples // 20 + 1

    def near(team: int) -> int:
        return (team + rng.choice((0, 0, 0, 1, 2, 3))) % teams

    for team in range(teams):
        yield f"reports_to(t{team},t{near(team + 1)})"
    for user in range(users):
        yield from (f"role(u{user},{role})" for role in rng.sample(ROLES, rng.randint(1, 3)))
        yield from (f"in_team(u{user},t{near(user)})" for _ in range(rng.randint(1, 3)))
        yield f"clearance(u{user},{rng.choice(LEVELS)})"
        if rng.random() < 0.2:
            yield f"suspended(u{user})"
    for file in range(examples):
        owner, asker, *others = ((file + teams * rng.randrange(5)) % users for _ in range(5))
        yield from (f"owns(u{owner},d{file})", f"secrecy(d{file},{rng.choice(LEVELS)})")
        yield from (f"did(u{user},d{file},{rng.choice(ACTIONS)})" for user in others)
        granted, denied = near(file), near(file + 1)
        yield f"granted(t{granted},d{file},{rng.choice(ACTIONS)})"
        yield f"denied(t{denied},d{file},{rng.choice(ACTIONS)})"
        yield example(
            asker == owner or granted == asker % teams != denied, f"may(u{asker},d{file})"
        )


NEGATION = Bias(
    parse_mode("may(user,file)"),
    parse_modes(
        "role(user,role) in_team(user,team) clearance(user,level) suspended(user) "
        "owns(user,file) secrecy(file,level) did(user,file,action) granted(team,file,action) "
        "denied(team,file,action) reports_to(team,team)"
    ),
    max_literals=6,
    max_variables=6,
    constants={"role": ROLES, "level": LEVELS, "action": ACTIONS},
    test_share=0.55,
    closed=True,
)

AGES = ("new", "settled", "old")
USES = ("private", "business")


def large(examples: int, rng: random.Random) -> Clauses:
    """A bank's accounts, with ten facts for each on average."""
    draw = rng.random  # Several times as fast as randrange and choice.
    for account in range(examples):
        age, cards = AGES[int(3 * draw())], 1 + int(2 * draw())
        yield f"{age}(a{account})"
        yield f"{USES[draw() < 0.3]}(a{account})"
        for _ in range(cards):
            yield f"uses(a{account},d{int(examples * draw())})"
        for _ in range(int(8 * draw())):
            near = draw() < 0.5
            payee = (account - 10 + int(21 * draw())) % examples if near else examples * draw()
            yield f"pays(a{account},a{int(payee)})"
        for _ in range(int(5 * draw())):
            yield f"buys_at(a{account},s{int(examples * draw() ** 2) // 10})"
        yield f"{'mobile' if draw() < 0.6 else 'desktop'}(d{account})"
        yield example(age == "new" and cards == 2, f"risky(a{account})")


LARGE = Bias(
    parse_mode("risky(account)"),
    parse_modes(
        "uses(account,device) pays(account,account) buys_at(account,shop) mobile(device) "
        "desktop(device) " + " ".join(f"{name}(account)" for name in (*AGES, *USES))
    ),
    max_literals=4,
    max_variables=4,
)
