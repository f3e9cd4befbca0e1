"""Has eggsel make the assembly of Triton's AMD backend.

Call `enable()` once, before the first kernel is compiled. Triton still assembles, links and loads it.
"""

import re
import shutil
import subprocess
import warnings
from pathlib import Path
from typing import Any

from triton.backends.amd.compiler import HIPBackend, HIPOptions

_triton_hash = HIPBackend.hash


def enable(*arguments: str, eggsel: str = "eggsel") -> None:
    """Replace the amdgcn stage with `eggsel llc`, which also gets `arguments`."""
    path = shutil.which(eggsel)
    if path is None:
        raise FileNotFoundError(f"cannot find {eggsel}; put it on the PATH, or pass its path as eggsel=")
    command = [path, "llc", "-O3", *arguments]

    def make_amdgcn(ir: str, metadata: dict[str, Any], options: HIPOptions) -> str:
        (metadata["name"],) = re.findall(r"^define .*\bamdgpu_kernel void @(\w+)", ir, re.MULTILINE)
        return _run([*command, *_target_arguments(options)], ir)

    # Triton keeps kernels on disk, and must not take LLVM's for eggsel's, or an older eggsel's.
    stamp = f"{command}-{Path(path).stat().st_mtime_ns}"
    HIPBackend.hash = lambda backend: f"{_triton_hash(backend)}-{stamp}"
    HIPBackend.make_amdgcn = staticmethod(make_amdgcn)


def _target_arguments(options: HIPOptions) -> list[str]:
    """What Triton tells its own LLVM."""
    arguments = [f"-mcpu={options.arch}", "-trap-unreachable"]
    if options.arch.startswith("gfx11"):
        arguments.append("-mattr=-real-true16")
    if options.enable_fp_fusion:
        arguments.append("-fp-contract=fast")
    return arguments


def _run(command: list[str], ir: str) -> str:
    result = subprocess.run(command, input=ir, capture_output=True, encoding="utf-8", check=False)
    if result.returncode != 0:
        raise RuntimeError(f"eggsel failed:\n{result.stderr}")
    if result.stderr:
        warnings.warn(result.stderr, stacklevel=1)
    return result.stdout
