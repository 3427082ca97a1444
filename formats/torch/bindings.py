"""The one call into PyTorch, for a program that is already in this process."""

from typing import IO, Any

from ..faults import Unreadable


def save(program: Any, archive: IO[bytes]) -> None:
    import torch  # pyright: ignore[reportMissingImports]

    try:
        torch.export.save(program, archive)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise Unreadable(f"cannot be read, because torch.export.save fails on it: {cause}") from error
