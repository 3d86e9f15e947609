"""The answer to whether one value may stay."""

from typing import Literal, NamedTuple

# What a category value still lacks when the lexicon cannot settle it. `model`: Presidio finds nothing in it.
# `use`: several people filter on it.
Proof = Literal["model_or_use", "model", "model_and_use"]


class Verdict(NamedTuple):
    action: Literal["keep", "prove", "replace"]
    reason: str  # holds no value
    proof: Proof | None = None

    @property
    def strictness(self) -> int:
        return ("keep", "model_or_use", "model", "model_and_use", "replace").index(self.proof or self.action)


def keep(reason: str) -> Verdict:
    return Verdict("keep", reason)


def replace(reason: str) -> Verdict:
    return Verdict("replace", reason)


def prove(proof: Proof) -> Verdict:
    return Verdict("prove", "category value", proof)


def keep_if(is_safe: object, reason: str, otherwise: str) -> Verdict:
    return keep(reason) if is_safe else replace(otherwise)
