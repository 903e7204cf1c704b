"""Compiling CUDA sources into a shared library, once, in a per-user cache."""

import hashlib
import logging
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cosinetr.cuda.toolkit import Toolkit
from cosinetr.errors import BuildError

logger = logging.getLogger(__name__)

SOURCE_DIR = Path(__file__).with_name("src")
"""The repository's `cuda/` folder, which the wheel carries."""

_COMPILED_SUFFIXES = (".cu", ".cpp")
_NVCC_VARIABLES = ("NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
_BUILD_SECONDS = 1800
_ERROR_LINES = 20


def kernel_sources(folder: Path = SOURCE_DIR) -> list[Path]:
    """Return the kernels' source files, headers included."""
    suffixes = (*_COMPILED_SUFFIXES, ".cuh", ".h")
    return sorted(path for path in folder.glob("*") if path.suffix in suffixes)


def cache_dir() -> Path:
    """Return `COSINETR_CACHE`, or else `cosinetr` in the user's cache folder."""
    if chosen := os.environ.get("COSINETR_CACHE"):
        return Path(chosen).expanduser().absolute()
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "cosinetr"


def nvcc_flags(architecture: str) -> list[str]:
    """Return the flags that compile for one architecture, such as `sm_87`.

    They ask for machine code and no PTX, which a driver older than the toolkit could not compile.
    """
    if not re.fullmatch(r"sm_\d{2,3}", architecture):
        raise ValueError(f"an architecture is written like 'sm_87', not {architecture!r}")
    return [
        "-std=c++17",
        "-O3",
        f"-gencode=arch=compute_{architecture[3:]},code={architecture}",
        "-Xcompiler=-fPIC,-fvisibility=hidden",
    ]


def build_library(
    name: str,
    sources: Sequence[Path],
    toolkit: Toolkit,
    architecture: str,
    flags: Sequence[str] = (),
) -> Path:
    """Return the shared library made from `sources`, compiling it if the cache lacks it.

    The cache's key covers the name and text of each of `sources`, so list headers too; only `.cu`
    and `.cpp` files are compiled. It also covers the toolkit, the architecture and `flags`.
    The CUDA runtime is linked statically. Of several processes that ask at once, one compiles and
    the others wait. Raises `BuildError`.
    """
    arguments = [*nvcc_flags(architecture), *flags]
    units = [str(path) for path in sources if path.suffix in _COMPILED_SUFFIXES]
    if not units:
        raise BuildError(f"the sources of {name} are missing: reinstall cosinetr")
    try:
        folder = cache_dir()
        library = folder / f"lib{name}-{architecture}-{_key(sources, toolkit, arguments)}.so"
        if library.exists():
            return library
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _locked(library.with_suffix(".lock")):
            if not library.exists():
                logger.info("Compiling %s for %s with %s", name, architecture, toolkit)
                _compile(toolkit, [*arguments, *units], library)
    except OSError as error:
        raise BuildError(
            f"cannot build {name}: {error}. COSINETR_CACHE chooses another cache folder"
        ) from error
    return library


def _key(sources: Sequence[Path], toolkit: Toolkit, arguments: Sequence[str]) -> str:
    # The host is part of it because a home folder may be shared by unlike machines.
    host = (platform.machine(), platform.libc_ver())
    settings = (toolkit.version, arguments, [os.environ.get(name) for name in _NVCC_VARIABLES])
    texts = [(path.name, path.read_bytes()) for path in sources]
    return hashlib.sha256(repr((host, settings, texts)).encode()).hexdigest()[:20]


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock that the kernel drops if this process dies, so that none is ever stale."""
    import fcntl  # Windows has none, and never gets this far

    with path.open("a") as file:
        with suppress(OSError):  # a file system without locks only costs repeated work
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _compile(toolkit: Toolkit, arguments: Sequence[str], library: Path) -> None:
    with tempfile.TemporaryDirectory(dir=library.parent, prefix=".building-") as scratch:
        unfinished = Path(scratch, library.name)
        # The pip packages keep the runtime in lib, where nvcc does not look.
        command = [str(toolkit.nvcc), "-shared", f"-L{toolkit.root / 'lib'}", *arguments]
        try:
            run = subprocess.run(
                [*command, "-o", str(unfinished)],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=_BUILD_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise BuildError(f"{toolkit} did not finish in {_BUILD_SECONDS} s") from error
        if run.returncode != 0:
            output = "\n".join(run.stdout.splitlines()[-_ERROR_LINES:])
            raise BuildError(f"{toolkit} failed:\n{output}")
        with unfinished.open("rb") as file:
            os.fsync(file.fileno())
        unfinished.replace(library)
