"""Finding nvcc, compiling the CUDA sources on first use, and calling them. Never imports torch."""

from cosinetr.cuda.build import SOURCE_DIR, build_library, cache_dir, kernel_sources
from cosinetr.cuda.library import KernelLibrary, load_kernels
from cosinetr.cuda.toolkit import Toolkit, find_toolkits

__all__ = [
    "SOURCE_DIR",
    "KernelLibrary",
    "Toolkit",
    "build_library",
    "cache_dir",
    "find_toolkits",
    "kernel_sources",
    "load_kernels",
]
