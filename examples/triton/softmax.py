"""Compiles a Triton kernel through eggsel, without a GPU, to softmax.hsaco and softmax.s."""

import argparse
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

import eggsel_triton


@triton.jit
def softmax(out: tl.tensor, rows: tl.tensor, width: tl.tensor, block: tl.constexpr) -> None:
    columns = tl.arange(0, block)
    places = tl.program_id(0) * width + columns
    row = tl.load(rows + places, mask=columns < width, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + places, powers / tl.sum(powers, axis=0), mask=columns < width)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpu", nargs="?", default="gfx942")
    parser.add_argument("--llvm", action="store_true", help="leave the kernel to Triton's own LLVM")
    arguments, for_eggsel = parser.parse_known_args()

    if not arguments.llvm:
        eggsel_triton.enable(*for_eggsel)

    signature = {"out": "*fp16", "rows": "*fp16", "width": "i32", "block": "constexpr"}
    source = triton.compiler.ASTSource(softmax, signature, {"block": 512})
    wave_size = 64 if arguments.gpu.startswith("gfx9") else 32
    kernel = triton.compile(source, GPUTarget("hip", arguments.gpu, wave_size))
    Path("softmax.hsaco").write_bytes(kernel.asm["hsaco"])
    Path("softmax.s").write_text(kernel.asm["amdgcn"], encoding="utf-8")


if __name__ == "__main__":
    main()
