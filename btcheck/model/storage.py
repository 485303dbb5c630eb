"""Writing files so that a failure never leaves half of one."""

import os
import secrets
from pathlib import Path

from btcheck.model.errors import InputError


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content` (text as UTF-8), or leave it as it was."""
    payload = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # a device or pipe must not be renamed over
            path.write_bytes(payload)
        else:
            _replace(path.resolve(), payload)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}. "
            "Name a file in an existing, writable folder with free space."
        ) from error


def _replace(path: Path, payload: bytes) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(payload)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
