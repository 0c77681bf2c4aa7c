"""Builds the libraries and the hyla program with make, and puts them in the wheel.

make's options come from the environment, as in `CUDA_ARCHS=90 pip install .`
"""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SHIPPED = ("bin/hyla", "lib/libhyla.so.0", "lib/libhyla_lapack.so.0")
BACK_ENDS = ("emu", "cuda", "opencl")


class Make(BuildHookInterface):  # type: ignore[misc]
    def run(self, *command: str) -> None:
        if subprocess.run(command, cwd=self.root, check=False).returncode != 0:
            raise SystemExit(f"hyla: {' '.join(command)} failed, for the reason above")

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit(
                "hyla: for work on the package, put build/lib/hyla/python on PYTHONPATH"
            )
        build = Path(self.root, os.environ.get("BUILD", "build/wheel"))
        self.run("scripts/install-packages.sh", "--check", "build")
        self.run(
            "make",
            f"-j{os.cpu_count()}",
            f"BUILD={os.path.relpath(build, self.root)}",
            "wheel-files",
        )
        files = [build / name for name in SHIPPED]
        files += [build / f"lib/hyla/{name}.so" for name in BACK_ENDS]
        files += [build / "lib/hyla/hyla.jl", *build.glob("lib/hyla/python/**/*.py")]
        for file in filter(Path.exists, files):
            build_data["force_include"][str(file.resolve())] = f"hyla/{file.relative_to(build)}"
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
