import os
from pathlib import Path


def write_atomically(path: Path, *parts: bytes) -> None:
    """Leave the old file or the new one, whatever interrupts the write."""
    target = path.resolve()
    draft = target.with_name(f"{target.name}.{os.urandom(16).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
