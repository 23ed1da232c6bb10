from collections.abc import Hashable, Iterable

def number(sentences: Iterable[Iterable[Hashable]], /) -> tuple[list[Hashable], bytearray]:
    """Return the distinct words, and the text as their 32-bit places, with line ends."""

def count_phrases(
    phraser: int, sentences: Iterable[Iterable[str]], most_entries: int, min_count: int, /
) -> tuple[int, int]:
    """Return the number of tokens, and `min_count` as each pruning has raised it."""

def join_phrases(
    phraser: int, scoring: int, sentence: Iterable[str], scores: dict[str, float] | None, /
) -> list[str]:
    """Return the sentence with its phrases joined, and add their scores to `scores`."""

def stream_in(capsule: object, /) -> int:
    """Return the address of the ArrowArrayStream that the capsule holds."""
