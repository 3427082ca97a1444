"""The one call into PyTorch, for a program that is already in this process."""

from typing import IO, Any

from ..faults import Unreadable, excerpt


def save(program: Any, archive: IO[bytes]) -> None:
    import torch  # pyright: ignore[reportMissingImports]

    try:
        torch.export.save(program, archive)
    except Exception as error:
        raise Unreadable(f"cannot be saved by torch.export.save ({excerpt(error)})") from error
