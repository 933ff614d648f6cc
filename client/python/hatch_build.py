"""Generates the message modules, `rulecov.v1`, whenever a wheel is built."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateMessages(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # A source distribution carries its own copy of the API.
        protos = root / "proto" if (root / "proto").is_dir() else root.parent.parent / "proto"
        source = root / "src"
        generated = source / "rulecov" / "v1"
        shutil.rmtree(generated, ignore_errors=True)
        options = [f"-I{protos}", f"--python_out={source}", f"--pyi_out={source}"]
        files = sorted((protos / "rulecov" / "v1").glob("*.proto"))
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *files], check=True)
        (generated / "__init__.py").touch()

        # Generated code refuses a runtime older than its generator.
        header = (generated / "data_pb2.py").read_text()
        (generator,) = re.findall(r"Protobuf Python Version: (\S+)", header)
        build_data["dependencies"] = [f"protobuf>={generator}"]
