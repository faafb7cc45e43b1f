"""Settles which of several overlapping mentions stands."""

from collections.abc import Iterable

from skill_md.values.types import Mention


def longest(mentions: Iterable[Mention]) -> list[Mention]:
    """The mentions that no longer one overlaps, in text order. Of two alike, the first given stands.

    Two grammars may read the same words. If either finds them unclear, they are.
    """
    by_span: dict[tuple[int, int], Mention] = {}
    for mention in mentions:
        rival = by_span.setdefault((mention.start, mention.end), mention)
        if rival.kind == mention.kind and not mention.readings:
            by_span[mention.start, mention.end] = mention
    taken = bytearray(max((end for _, end in by_span), default=0))
    standing = []
    for start, end in sorted(by_span, key=lambda span: span[0] - span[1]):
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            standing.append(by_span[start, end])
    return sorted(standing, key=lambda mention: mention.start)
