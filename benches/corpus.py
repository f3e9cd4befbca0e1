#!/usr/bin/env python3
"""Build the benchmark corpus: third-party GPU code, and held_out.cl, as self-contained, optimized LLVM IR.

usage: benches/corpus.py OUT_DIR [SUITE...]

Writes OUT_DIR/SUITE/NAME.ll, one function per file, for the named suites (default: all).
Packages are unpacked, not installed, in OUT_DIR/.packages. A suite named *-gfxNNN is valid
for that processor only; the others compile for gfx900 and later, chosen with -mcpu.
Needs clang-22, opt-22, apt-get, dpkg-deb, micromamba and pip.
"""

import ast
import os
import re
import runpy
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

Functions = Iterator[tuple[str, str]]  # Each with its name and its IR.

PACKAGES = {  # name: (client, version)
    "darktable": ("apt", "4.2.1-4"),
    "hashcat-data": ("apt", "6.2.6+ds1-1"),
    "liger-kernel": ("pip", "0.8.5"),
    "python3-pyopencl": ("apt", "2022.3.1-2.1"),
    "rocm-device-libs": ("conda", "6.4.3"),
    "triton": ("pip", "3.6.0"),
}
DEBIAN_PYTHON = "usr/lib/python3/dist-packages"
BASELINE_CPU = "gfx900"  # Portable IR is optimized for this, then its target attributes are removed.


def run(*command: str | Path, stdin: bytes | None = None, cwd: Path | None = None) -> bytes:
    result = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True)
    if result.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{result.stderr.decode()}")
    return result.stdout


def package(name: str) -> Path:
    """Return the directory that holds the package's files, downloading it on first use."""
    client, version = PACKAGES[name]
    home = Path(".packages", f"{name}-{version.split(':')[-1]}").resolve()
    if not home.exists():
        work = home.with_name("incomplete")
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir(parents=True)
        files = work / "files"
        if client == "apt":
            run("apt-get", "download", f"{name}={version}", cwd=work)
            run("dpkg-deb", "-x", *work.glob("*.deb"), files)
        elif client == "pip":
            run(
                sys.executable,
                "-m",
                "pip",
                "download",
                "--no-deps",
                "--only-binary=:all:",
                f"{name}=={version}",
                cwd=work,
            )
            shutil.unpack_archive(next(work.glob("*.whl")), files, "zip")
        else:
            run(
                "micromamba",
                "create",
                "--yes",
                "--no-deps",
                "--always-copy",
                "-c",
                "conda-forge",
                "--root-prefix",
                work / "root",
                "--prefix",
                files,
                f"{name}={version}",
            )
        files.rename(home)
        shutil.rmtree(work)
    return home


def opencl(source: str, keep: str, *flags: str, prefix: str = "") -> Functions:
    """Yield (name, IR) for each function matching `keep`, with everything it calls inlined."""
    link = [f"--rocm-device-lib-path={package('rocm-device-libs')}/lib/amdgcn/bitcode"]
    module = run(
        "clang-22",
        "-x",
        "cl",
        "-cl-std=CL1.2",
        "--target=amdgcn-amd-amdhsa",
        f"-mcpu={BASELINE_CPU}",
        "-O3",
        "-w",
        "-Xclang",
        "-disable-llvm-passes",
        *link,
        *flags,
        "-emit-llvm",
        "-S",
        "-o",
        "-",
        "-",
        stdin=source.encode(),
    )
    bitcode = run("opt-22", stdin=module)
    for signature, name in re.findall(r"^define ([^@]*)@(\w+)\(", module.decode(), re.M):
        if "internal" in signature or not re.fullmatch(keep, signature + name):
            continue
        ir = run(
            "opt-22",
            "-S",
            "-passes=internalize,globaldce,forceattrs,default<O3>",
            f"-internalize-public-api-list={name}",
            "-force-remove-attribute=noinline",
            "-inline-threshold=1000000",
            "-inline-cold-callsite-threshold=1000000",
            "-amdgpu-inline-max-bb=0",
            stdin=bitcode,
        ).decode()
        # State that no AGPRs are needed, as optimizing for a processor that has them would have.
        yield (
            prefix + name,
            re.sub(r'"target-cpu"="\w+" "target-features"="[^"]*"', '"amdgpu-agpr-alloc"="0"', ir),
        )


KERNELS = ".*amdgpu_kernel void "  # `keep` patterns see a function's signature up to its name.
WRAPPERS = r".* wrap_\w+"


def includes(*paths: str) -> str:
    return "".join(f'#include "{path}"\n' for path in paths)


def wrappers(groups: list[tuple[str, str, str]]) -> Functions:
    """Wrap library functions, given as (types, call arguments, names), in `T name_T(T x, ...)`."""
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    for types, arguments, names in groups:
        for t in types.split():
            parameters = ", ".join(f"{'int' if a == 'n' else t} {a}" for a in arguments)
            for name in names.split():
                call = f"{name}({', '.join(arguments)})"
                source += f"{t} wrap_{name}_{t}({parameters}) {{ return {call}; }}\n"
    for name, ir in opencl(source, WRAPPERS):
        yield name.removeprefix("wrap_"), ir


# Math libraries

UNARY = "acos acosh asinh atan atanh cbrt cospi erf erfc expm1 lgamma log1p sin sinh tan tanh tgamma"
BINARY = "atan2 fmod hypot pow remainder"
OCML = [
    ("float double half2", "x", UNARY),
    ("float double half2", "xy", BINARY),
    ("float double", "xn", "pown rootn"),
    ("double", "x", "exp log rsqrt"),
    ("float3 half4", "x", "normalize"),
]


# PyOpenCL: counter-based random number generators and fp64 special functions

GENERATORS = "philox2x32 philox4x32 threefry2x32 threefry4x32 threefry2x64 threefry4x64"
SPECIAL_FUNCTIONS = (
    r"airy|bessel_(j0|j1|y0|y1|yn|jv|jvs|jnt|jnx|recur|hankel|j_complex)"
    r"|hank103[alru]|hankel_01_complex"
)


def pyopencl(generators: str, special_functions: str) -> Functions:
    include = f"-I{package('python3-pyopencl') / DEBIAN_PYTHON}/pyopencl/cl"
    source = includes("pyopencl-random123/philox.cl", "pyopencl-random123/threefry.cl")
    for g in generators.split():
        source += (
            f"kernel void {g}_kernel(global {g}_ctr_t *counters, {g}_key_t key) {{"
            f" size_t i = get_global_id(0); counters[i] = {g}(counters[i], key); }}\n"
        )
    yield from opencl(source, KERNELS + ".*", include)
    source = includes(
        "pyopencl-complex.h",
        "pyopencl-bessel-y.cl",
        "pyopencl-bessel-j-complex.cl",
        "pyopencl-hankel-complex.cl",
    )
    yield from opencl(source, f".* ({special_functions})", include, "-DPYOPENCL_DEFINE_CDOUBLE")


# hashcat: hashes and ciphers, in their vendor-neutral form (the AMD form has inline assembly)

HASHCAT = {  # name: (source file, kernels)
    "md5": ("m00000_a3-optimized", "m00000_s04"),
    "sha1": ("m00100_a3-optimized", "m00100_s04"),
    "mysql323": ("m00200_a3-optimized", "m00200_s04"),
    "phpass": ("m00400-optimized", "m00400_(init|loop)"),
    "sha256": ("m01400_a3-optimized", "m01400_s04"),
    "sha512": ("m01700_a3-optimized", "m01700_s04"),
    "md5crypt": ("m00500-optimized", "m00500_loop"),
    "sha256crypt": ("m07400-optimized", "m07400_loop"),
    "dcc2": ("m02100-pure", "m02100_loop"),
    "bcrypt": ("m03200-pure", "m03200_loop"),
    "whirlpool": ("m06100_a3-optimized", "m06100_s04"),
    "pbkdf2_sha512": ("m07100-pure", "m07100_loop"),
    "siphash": ("m10100_a3-optimized", "m10100_s04"),
    "pdf_rc4": ("m10400_a3-optimized", "m10400_s04"),
    "pbkdf2_sha256": ("m10900-pure", "m10900_loop"),
    "crc32": ("m11500_a3-optimized", "m11500_s04"),
    "keepass_aes": ("m13400-pure", "m13400_loop"),
    "des": ("m14000_a1-pure", "m14000_sxx"),
    "java_hash": ("m18700_a3-optimized", "m18700_s04"),
    "murmur": ("m25700_a3-optimized", "m25700_s04"),
    "markov": ("markov_le", ".*"),
    "shared": ("shared", "gpu_(decompress|utf8_to_utf16)"),
}
HASHCAT_DEFINES = (
    "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) INCLUDE_PATH=. VENDOR_ID=0 DEVICE_TYPE=4 "
    "LOCAL_MEM_TYPE=1 VECT_SIZE=1 DGST_R0=0 DGST_R1=1 DGST_R2=2 DGST_R3=3 DGST_ELEM=4 "
    "ATTACK_MODE=3 FIXED_LOCAL_SIZE=8 _unroll"
)


def hashcat(table: dict[str, tuple[str, str]]) -> Functions:
    directory = package("hashcat-data") / "usr/share/hashcat/OpenCL"
    flags = [f"-I{directory}", *(f"-D{define}" for define in HASHCAT_DEFINES.split())]
    for name, (file, kernels) in table.items():
        yield from opencl(includes(f"{file}.cl"), KERNELS + kernels, *flags, prefix=f"{name}_")


# darktable: fp32 image processing

DARKTABLE = (
    "atrous basecurve basicadj bilateral bspline channelmixer colorreconstruction colorspaces "
    "denoiseprofile extended gaussian negadoctor rgbcurve sharpen"
)

# gfx942 has no image instructions, so images become RGBA buffers: nearest pixel, clamped to the edge.
IMAGES_AS_BUFFERS = """
typedef struct { int2 size; float4 pixels[]; } image;
#define image2d_t global image *
#define sampler_t int
#define read_only
#define write_only
#define __read_only
#define __write_only
#define read_imagef(image, sampler, at) read_pixel(image, convert_int2(at))
#define write_imagef write_pixel
#define write_imageui(image, at, v) write_pixel(image, at, as_float4((uint4)(v)))
static float4 read_pixel(global const image *i, int2 at) {
  at = clamp(at, (int2)0, i->size - 1);
  return i->pixels[at.y * i->size.x + at.x];
}
static void write_pixel(global image *i, int2 at, float4 v) { i->pixels[at.y * i->size.x + at.x] = v; }
"""


def darktable(files: str) -> Functions:
    include = f"-I{package('darktable')}/usr/share/darktable/kernels"
    for file in files.split():
        source = IMAGES_AS_BUFFERS + includes(f"{file}.cl")
        yield from opencl(source, KERNELS + ".*", include, "-cl-fast-relaxed-math", prefix=f"{file}_")


# Liger: fp16 and bf16 Triton kernels for language models. Triton's IR depends on the processor.

LIGER = {  # module: kernels
    "cross_entropy": "liger_cross_entropy_kernel",
    "geglu": "_geglu_tanh_forward_kernel _geglu_tanh_backward_kernel",
    "jsd": "_jsd_kernel",
    "kl_div": "_kldiv_kernel_forward _kldiv_kernel_backward",
    "layer_norm": "_layer_norm_forward_kernel _layer_norm_backward_kernel",
    "poly_norm": "_poly_norm_forward_kernel",
    "relu_squared": "_relu_squared_forward_kernel _relu_squared_backward_kernel",
    "rms_norm": "_rms_norm_forward_kernel _rms_norm_backward_kernel",
    "rope": "_triton_rope",
    "softmax": "_softmax_single_block_forward_kernel _softmax_single_block_backward_kernel",
    "swiglu": "_swiglu_forward_kernel _swiglu_backward_kernel",
    "tvd": "_tv_distance_kernel",
}
LIGER_CONSTANTS = dict(  # Compile-time parameters not named here take their default, or else 1.
    BLOCK_SIZE=2048,
    n_cols=2048,
    rows_per_program=16,
    casting_mode=0,
    ignore_index=-100,
    beta=0.5,
    label_smoothing=0.1,
    lse_square_scale=1e-4,
    n_qh=32,
    pad_n_qh=32,
    n_kh=8,
    pad_n_kh=8,
    hd=128,
    pad_hd=128,
    rd=128,
    pad_rd=128,
)
LIGER_TYPES = [  # (pattern for "kernel.parameter", type); the first match wins.
    (r".*\.label_ptr|liger_cross.*\.(Y|predicted_tokens)_ptr", "*i64"),
    (r".*\.(RSTD|Mean|loss|z_loss|token_accuracy|[dD][WB])_ptr", "*fp32"),
    (r".*\.(.*_ptr|a|b|c|dc|cos|sin)", "*{}"),
    (r".*\.(eps|offset|scale|softcap|gate_multiplier|weight_sum|sum_non_ignore_weight)", "fp32"),
    (r".*", "i32"),
]


def liger_kernels(module: str) -> dict[str, Any]:
    """Load only the Triton functions and constants of a Liger module; the rest needs PyTorch."""
    path = package("liger-kernel") / f"liger_kernel/ops/{module}.py"
    source = "import triton, triton.language as tl\n"
    source += "from triton.language.extra.libdevice import rsqrt, tanh\n"
    for text in map(ast.unparse, ast.parse(path.read_text()).body):
        if re.match(r"@triton\.jit|\w+(: \S+)? = tl\.constexpr", text):
            source += text + "\n"
    extract = path.with_suffix(".kernels.py")  # Triton reads a kernel's source from its file.
    extract.write_text(source)
    return runpy.run_path(str(extract))


def liger(table: dict[str, str], cpu: str, wave_size: int) -> Functions:
    sys.path.insert(0, str(package("triton")))
    os.environ.update(TRITON_HOME=str(package("triton")), TRITON_DISABLE_LINE_INFO="1")
    import triton

    target = triton.backends.compiler.GPUTarget("hip", cpu, wave_size)
    for module, names in table.items():
        kernels = liger_kernels(module)
        for name in names.split():
            for dtype in ("fp16", "bf16"):
                known = LIGER_CONSTANTS | {"X_dtype": triton.language.dtype(dtype)}
                signature: dict[str, str] = {}
                constants: dict[str, object] = {}
                hints: dict[tuple[int], object] = {}
                for p in kernels[name].params:
                    if p.is_constexpr:
                        signature[p.name] = "constexpr"
                        constants[p.name] = known.get(p.name, p.default if p.has_default else 1)
                        continue
                    kind = next(t for key, t in LIGER_TYPES if re.fullmatch(key, f"{name}.{p.name}"))
                    signature[p.name] = kind.format(dtype)
                    if kind[0] == "*" or re.search("stride|n_cols", p.name):
                        hints[(p.num,)] = [["tt.divisibility", 16]]
                source = triton.compiler.ASTSource(kernels[name], signature, constants, hints)
                ir = triton.compile(source, target).asm["llir"]
                yield f"{name.strip('_')}_{dtype}", run("opt-22", "-S", stdin=ir.encode()).decode()


HELD_OUT = Path(__file__).resolve().with_name("held_out.cl")

SUITES: dict[str, Callable[[], Functions]] = {
    "darktable": partial(darktable, DARKTABLE),
    "hashcat": partial(hashcat, HASHCAT),
    "held-out": partial(opencl, HELD_OUT.read_text(), KERNELS + ".*"),
    "liger-gfx1100": partial(liger, LIGER, "gfx1100", 32),
    "liger-gfx942": partial(liger, LIGER, "gfx942", 64),
    "ocml": partial(wrappers, OCML),
    "pyopencl": partial(pyopencl, GENERATORS, SPECIAL_FUNCTIONS),
}


def build(suite: str) -> None:
    directory = Path(suite)
    directory.mkdir(exist_ok=True)
    for stale in directory.glob("*.ll"):
        stale.unlink()
    for name, ir in SUITES[suite]():
        functions = re.findall(r"^(?:define|declare) [^@]*@(?!llvm\.)(\w+)", ir, re.M)
        if len(functions) != 1:
            sys.exit(f"{suite}/{name} is not self-contained: {' '.join(functions)}")
        (directory / f"{name}.ll").write_text(ir)
    print(f"{suite}: {len(list(directory.glob('*.ll')))} functions", flush=True)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-") or set(sys.argv[2:]) - set(SUITES):
        sys.exit(f"{__doc__}\nsuites: {' '.join(SUITES)}")
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[1])
    for suite in sys.argv[2:] or SUITES:
        build(suite)


if __name__ == "__main__":
    main()
