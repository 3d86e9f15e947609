"""The small text files that settings name."""

from pathlib import Path

from charset_normalizer import from_bytes

from turnmine.core.errors import UserError


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > max_bytes:
        raise UserError(f"{path} is over the limit of {max_bytes // 1_000_000} MB. Leave out all but the definitions.")
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise UserError(f"{path} is not text. Save it as UTF-8.")
    return str(text)
