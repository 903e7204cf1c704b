"""Errors that name a cause the user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An image, label, setting or model that cannot be used. The message says which and why."""


class MissingExtraError(ImportError):
    """A feature needs packages that are not installed."""


class BuildError(RuntimeError):
    """No library or engine that runs on this GPU could be made."""


class CudaError(RuntimeError):
    """CUDA or TensorRT reported a failure."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into one line that names what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed: install cosinetr with its [{extra}] extra"
        ) from error
