"""Chooses workloads: folders of bk.pl, exs.pl and rules.pl, found or generated."""

import argparse
from pathlib import Path

from harness import BenchmarkError

import generate


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="*", type=Path, help="workloads, or folders of them; default: generate")
    add("--generated", action="store_true", help="run the generated kinds after the folders")
    add("--only", nargs="+", action="extend", metavar="NAME", help="run just these workloads")
    generate.add_options(parser)


def find(folder: Path) -> list[Path]:
    found = [rules.parent for rules in (*folder.glob("rules.pl"), *folder.glob("*/rules.pl"))]
    if not found:
        raise BenchmarkError(f"neither {folder} nor a folder in it holds a rules.pl")
    return sorted(workload.resolve() for workload in found)


def choose(options: argparse.Namespace, scratch: Path) -> list[Path]:
    found = [workload for folder in options.folders for workload in find(folder)]
    kinds = list(generate.KINDS) if options.generated or not found else []
    names = {*kinds, *(workload.name for workload in found)}
    wanted = set(options.only or names)
    if unknown := wanted - names:
        raise BenchmarkError(f"no workload is named {min(unknown)}: {', '.join(sorted(names))}")
    shape = (options.scale, options.rules, options.seed)
    return [workload for workload in found if workload.name in wanted] + [
        generate.write_workload(scratch / "generated", kind, *shape)
        for kind in kinds
        if kind in wanted
    ]
