"""`rulecov-popper`: Popper's command line, with a few flags for the server."""

from __future__ import annotations

import argparse
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module

import rulecov
from rulecov.popper import Score, testing_with

_FALSE_CLAIM = 3


def _parse_own_flags() -> argparse.Namespace:
    """Takes them out of `sys.argv`, where Popper looks for the rest."""
    parser = argparse.ArgumentParser(
        prog="rulecov-popper",
        add_help=False,
        allow_abbrev=False,
        usage="%(prog)s [these options] [Popper's options] kbpath",
    )
    parser.add_argument("--server", metavar="ADDR", help="use this server, not this process")
    parser.add_argument("--token-file", metavar="FILE", help="send the first token in this file")
    parser.add_argument(
        "--tls", action="store_true", help="use TLS; the other --tls flags imply it"
    )
    parser.add_argument("--tls-ca", metavar="FILE", help="trust this CA, not the system's")
    parser.add_argument("--tls-cert", metavar="FILE", help="the client's certificate chain")
    parser.add_argument("--tls-key", metavar="FILE", help="its private key")
    parser.add_argument(
        "--tls-server-name", metavar="NAME", help="the name in the server's certificate"
    )
    flags, sys.argv[1:] = parser.parse_known_args()
    if {"-h", "--help"} & set(sys.argv):
        print(parser.format_help())
    elif flags.server is None and any(vars(flags).values()):
        parser.error("the token and TLS flags need --server")
    return flags


def _connect(flags: argparse.Namespace) -> AbstractContextManager[rulecov.Client | None]:
    if flags.server is None:
        return nullcontext()
    tls = rulecov.Tls(flags.tls_ca, flags.tls_cert, flags.tls_key, flags.tls_server_name)
    return rulecov.connect(
        flags.server, tls=tls if tls != rulecov.Tls() else flags.tls, token_file=flags.token_file
    )


def _learn(flags: argparse.Namespace) -> int:
    """Returns the exit status."""
    loop, util = import_module("popper.loop"), import_module("popper.util")
    settings = util.Settings.from_args()
    with _connect(flags) as client, testing_with(client) as recount:
        program, claim = loop.popper(settings)
        score = recount(program) if program else None
    if program:
        util.print_prog_score(program, score, settings, settings.noisy)
    else:
        print("NO SOLUTION")
    if settings.show_stats:
        import_module("popper.stats").show()
    if score is None or score == tuple(claim):
        return 0
    print(
        f"rulecov-popper: this is not the solution that Popper claims: it has {score}, "
        f"and Popper claimed {Score(*claim)}",
        file=sys.stderr,
    )
    return _FALSE_CLAIM


def main() -> None:
    try:
        sys.exit(_learn(_parse_own_flags()))
    except ModuleNotFoundError as error:
        sys.exit(f"rulecov-popper: {error}; install Popper in this Python environment")
    except (rulecov.RulecovError, OSError) as error:
        sys.exit(f"rulecov-popper: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
