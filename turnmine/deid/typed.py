"""De-identifies what a reviewer or a model writes.

Reviewers see only published data, and must not be able to learn more by typing. So nothing here reads the log, the
roster or the cache of findings, and a guessed name gets a pseudonym that it has nowhere in the log.
"""

import hmac
import re
from collections.abc import Collection

from turnmine.core.errors import UserError
from turnmine.core.run import Run
from turnmine.deid.context import Context
from turnmine.deid.entities import LONGEST_TEXT, NAMES, UNCHECKED
from turnmine.deid.findings import find_uncached
from turnmine.deid.pseudonyms import Pseudonyms, is_pseudonym
from turnmine.deid.text import scrub_text
from turnmine.deid.words import fold, words_of


def scrub_typed(run: Run, text: str, published: Collection[str]) -> str:
    """`published` are texts that the writer was shown. Their words, numbers and pseudonyms stay."""
    shown = fold("\n".join(published))
    findings = [
        finding
        for finding in find_uncached(run, [text], "prose")[text]
        if finding.kind == UNCHECKED or not _is_shown(text[finding.start : finding.end], finding.kind, shown)
    ]
    values = [*re.findall(r"\d+(?:\.\d+)?", shown), *re.findall(r"\d{4}-\d\d-\d\d", shown)]
    earlier_pseudonyms = [word for word in words_of(text) if is_pseudonym(word)]
    pseudonyms = Pseudonyms(hmac.digest(run.key, b"typed", "sha256"))
    scrubbed = scrub_text(text, findings, Context(pseudonyms, kept=values, schema=[*published, *earlier_pseudonyms]))
    if scrubbed.text is None:
        raise UserError(f"This text could not be checked for names. Reword it, in under {LONGEST_TEXT:,} characters.")
    return scrubbed.text


def _is_shown(found: str, kind: str, shown: str) -> bool:
    if kind not in NAMES and all(is_pseudonym(word) or word == "example" for word in words_of(found)):
        return True
    return bool(re.search(rf"(?<!\w){re.escape(fold(found))}(?!\w)", shown))
