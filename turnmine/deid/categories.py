"""Whether a string is a category value, such as 'shipped' or 'EMEA', and names nobody.

The less the column says, the more is asked of the words. `status = 'storniert'` needs only the model's consent,
`campaign = 'storniert'` also needs several people to use it, and `c1 = 'storniert'` is replaced.
"""

import re
from itertools import pairwise

from turnmine.deid.columns import Kind, value_words
from turnmine.deid.shapes import is_round, is_year
from turnmine.deid.verdicts import Verdict, keep, prove, replace
from turnmine.deid.words import (
    Word,
    glued_words,
    is_common,
    is_given_name,
    is_jargon,
    is_ordinary,
    is_personal_name,
    is_public,
    is_rare,
    may_be_name,
    split_words,
)

MOST_WORDS = 8
LONGEST = 80

CATEGORY = keep("category value")
_CLOSED: tuple[Kind, ...] = ("category", "place", "sensitive")
_ADDRESS = re.compile(r"@|\w\.(?:com|org|net|io|co|ai|dev|edu|gov|example|internal|[a-z]{2}/)\b|[?&]\w+=\w", re.I)
_SHORT_CODE = re.compile(r"[A-Z]{1,3}|[A-Za-z]\d{1,2}|\d{1,2}[A-Za-z]|[A-Z]\d[A-Z]")


def judge_category(text: str, kind: Kind) -> Verdict:
    if len(text) > LONGEST or _ADDRESS.search(text):
        return replace("not shaped like a category")
    if is_public(text) and (kind in _CLOSED or not may_be_name(text)):
        return CATEGORY
    pieces = split_words(text)
    words = [word for word in pieces if not word.text.isdecimal()]
    numbers = [word.text for word in pieces if word.text.isdecimal()]
    if len(words) > MOST_WORDS or not _are_harmless(numbers, kind):
        return replace("not shaped like a category")
    if _names_somebody(words, kind):
        return replace("holds a name")
    if kind in _CLOSED:
        return _judge_closed(words)
    return _judge_open(text, words) if kind == "label" else _judge_unexplained(text, words, kind)


def judge_key(text: str) -> Verdict:
    """A key of a document is structure, unless the document is keyed by who or which."""
    words = split_words(text)
    if len(text) > LONGEST or "@" in text or not _are_harmless([w.text for w in words if w.text.isdecimal()], "text"):
        return replace("a key that is data")
    if any(is_personal_name(word.text) or (is_given_name(word.text) and not is_public(word.text)) for word in words):
        return replace("holds a name")
    if all(len(word.text) <= 3 or word.text.isdecimal() or _is_known(word.text) for word in words):
        is_titled = " " in text and not text.islower() and not all(is_jargon(word.text) for word in words)
        return prove("model") if is_titled else keep("key")
    return prove("model") if len(words) > 1 else prove("model_and_use")


def is_placeholder(text: str) -> bool:
    """'unknown', 'N/A', 'No owner', 'someone@gmail.com' without the someone."""
    bare, placeholders = text.lower().strip("()<>[]-_ "), value_words("placeholders")
    if bare in placeholders or re.sub(r"^@|\.com$|\.$", "", bare) in value_words("public_domains"):
        return True
    first, *rest = re.split(r"[ _]", bare)
    return first in placeholders and all(is_jargon(word) or word in placeholders for word in rest)


def _are_harmless(numbers: list[str], kind: Kind) -> bool:
    """Versions, sizes, years and bands are; what could be an id or a telephone number is not."""
    exact = sum(len(n) for n in numbers if len(n) > 7 or not (is_year(n) or is_round(n, 1)))
    return exact <= (5 if kind in (*_CLOSED, "label") else 2)


def _names_somebody(words: list[Word], kind: Kind) -> bool:
    if len(words) > 1 and any(word.folded in value_words("telling") for word in words[1:]) and kind != "category":
        return True
    if kind == "place":  # places are named after people, so the model is asked
        return False
    if any(is_personal_name(word.text) and not _is_code(word.text, kind) for word in words):
        return True
    return any(is_given_name(first.text) and may_be_name(second.text) for first, second in pairwise(words))


def _is_code(word: str, kind: Kind) -> bool:
    return len(word) <= 2 or (len(word) == 3 and word.isupper() and kind in _CLOSED)


def _is_known(word: str) -> bool:
    return is_ordinary(word) or is_public(word) or all(map(is_jargon, glued_words(word) or [word]))


def _is_titled(words: list[Word]) -> bool:
    """Several words with capitals are how companies are named, also when each is ordinary: Blue Harbor Dental."""
    return len(words) > 1 and sum(w.text.istitle() for w in words) > 1 and not all(is_jargon(w.text) for w in words)


def _judge_closed(words: list[Word]) -> Verdict:
    spelt = [w for w in words if not (len(w.text) <= 2 or (len(w.text) <= 4 and w.text.isupper()))]
    if not all(_is_known(word.text) for word in spelt) or any(
        len(w.text) > 3 and is_personal_name(w.text) for w in words
    ):
        return prove("model")
    if _is_titled(spelt) or (len(spelt) > 1 and any(is_given_name(word.text) for word in spelt)):
        return prove("model_or_use")
    return CATEGORY


def _judge_open(text: str, words: list[Word]) -> Verdict:
    spelt = [w for w in words if not (len(w.text) <= 2 or (len(w.text) == 3 and w.text.isupper()))]
    if not all(_is_known(word.text) for word in spelt):
        return prove("model_and_use")
    if any(is_given_name(word.text) and not is_public(word.text) for word in spelt):
        return replace("holds a name") if len(spelt) == 1 else prove("model")
    if all(is_jargon(word.text) or (is_common(word.text) and word.text.islower()) for word in spelt):
        return CATEGORY
    return prove("model_or_use")


def _judge_unexplained(text: str, words: list[Word], kind: Kind) -> Verdict:
    """The column gives no reason to expect a category, so the words alone must show it."""
    if _SHORT_CODE.fullmatch(text) and not may_be_name(text):
        return CATEGORY
    if not words or not all(_is_known(word.text) for word in words):
        return replace("not an ordinary word")
    if all(is_jargon(word.text) for word in words):
        return CATEGORY
    is_name = len(words) == 1 and may_be_name(text) and (kind != "unknown" or not text.islower())
    if is_name or any(is_given_name(word.text) for word in words):
        return replace("holds a name")
    if any(is_rare(word.text) for word in words):
        return prove("model_and_use")
    if " " not in text and not text.istitle() and all(is_common(word.text) for word in words):
        return CATEGORY
    is_doubtful = kind != "unknown" or (len(words) > 1 and not any(is_jargon(word.text) for word in words))
    return prove("model_and_use" if is_doubtful and not text.islower() else "model")
