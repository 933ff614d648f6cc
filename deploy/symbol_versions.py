#!/usr/bin/env python3
"""Fails if a binary in a folder needs a glibc, libstdc++ or libgcc newer than it has on Debian 12.

A program, and each library that it loads, may use a copy in the folder. A module that something
else loads, such as Python, may not: that process can hold the system's copy already.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

DEBIAN_12 = {"GLIBC": (2, 36), "GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13), "GCC": (12, 0, 0)}
UNNUMBERED_IN_DEBIAN_12 = {"GLIBC_ABI_DT_RELR", "CXXABI_FLOAT128", "CXXABI_TM_1"}


@dataclass
class Binary:
    path: Path
    is_program: bool
    libraries: set[str]
    defines: set[str]
    needs: dict[str, list[str]]


def read(path: Path) -> Binary:
    command = [os.environ.get("READELF", "readelf"), "--wide", "-l", "-d", "-V", path]
    text = subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})
    _, *needs = re.split(r"Version: \d+\s+File: ", text)
    return Binary(
        path,
        is_program="program interpreter" in text,
        libraries=set(re.findall(r"Shared library: \[(.*)\]", text)),
        defines=set(re.findall(r"Index: \d+\s+Cnt: \d+\s+Name: (\S+)", text)),
        needs={need.split()[0]: re.findall(r"Name: (\S+)\s+Flags", need) for need in needs},
    )


def is_binary(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def debian_has(version: str) -> bool:
    family, _, number = version.partition("_")
    if re.fullmatch(r"[\d.]+", number):
        return tuple(map(int, number.split("."))) <= DEBIAN_12[family]
    return version in UNNUMBERED_IN_DEBIAN_12


def faults(binaries: list[Binary]) -> list[str]:
    linked = {library for binary in binaries for library in binary.libraries}
    carried = {binary.path.name: binary.defines for binary in binaries}
    found = []
    for binary in binaries:
        copies = carried if binary.is_program or binary.path.name in linked else {}
        for library, versions in binary.needs.items():
            found += [
                f"{binary.path} needs {version} of {library}"
                for version in versions
                if version.partition("_")[0] in DEBIAN_12
                and not (version in copies[library] if library in copies else debian_has(version))
            ]
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    binaries = [read(path) for path in sorted(folder.rglob("*")) if is_binary(path)]
    if not binaries:
        parser.error(f"{folder} has no binaries")
    if found := faults(binaries):
        print("These would not load on Debian 12:", *found, sep="\n  ", file=sys.stderr)
        return 1
    print(f"The symbol versions of {len(binaries)} binaries suit Debian 12")
    return 0


if __name__ == "__main__":
    sys.exit(main())
