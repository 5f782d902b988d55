"""Aligns two sequences. `difflib` is quadratic on the repeated layers of a model, and not minimal."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence

from mlir_lens.pausing import checkpoint

# The table takes a bit for each pair of items, so longer sequences are aligned a window at a time.
_WINDOW = 24_000


def common_subsequence(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The pairs of indices of a longest common subsequence. Of equal choices it takes the earliest."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    pairs = [(n, n) for n in range(head)]
    left = right = head
    while left < len(old) and right < len(new):
        share = min(_WINDOW / max(len(old) - left, len(new) - right), 1)
        left_end, right_end = (
            min(at + int((len(it) - at) * share) + 1, len(it)) for it, at in ((old, left), (new, right))
        )
        found = [(left + a, right + b) for a, b in _longest(old[left:left_end], new[right:right_end])]
        if share == 1:
            return pairs + found
        # Near the window's end the alignment is a guess, so the next window does that part again.
        found = found[: (len(found) + 1) // 2]
        pairs += found
        is_aligned = len(found) > _WINDOW // 100
        left, right = (found[-1][0] + 1, found[-1][1] + 1) if is_aligned else (left_end, right_end)
    return pairs


def _longest(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The usual table, with each row held as the bits of one integer: 0 where the length grows."""
    places: dict[Hashable, int] = {}
    for index, item in enumerate(old):
        places[item] = places.get(item, 0) | 1 << index
    row = everything = (1 << len(old)) - 1
    rows = []
    for item in new:
        checkpoint()
        if matches := row & places.get(item, 0):
            row = ((row + matches) | (row ^ matches)) & everything
        rows.append(row)
    pairs = []
    left, right = len(old) - 1, len(new) - 1
    while left >= 0 and right >= 0:
        bit = 1 << left
        if rows[right] & bit:
            left -= 1
            continue
        if not right or rows[right - 1] & bit:
            pairs.append((left, right))
            left -= 1
        right -= 1
    return pairs[::-1]


def longest_increasing(numbers: Sequence[int]) -> set[int]:
    """The members of a longest increasing subsequence of distinct numbers."""
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        before[number] = ends[length - 1] if length else None
        ends[length : length + 1] = [number]
    members, last = set(), ends[-1] if ends else None
    while last is not None:
        members.add(last)
        last = before[last]
    return members


def aligned(old: Sequence[Sequence[Hashable]], new: Sequence[Sequence[Hashable]]) -> list[tuple[int, int]]:
    """Pairs of items in order. Each item has keys from loose to strict, and each equal key counts."""
    if not old or not new:
        return []
    width = len(old[0])
    found = common_subsequence([key for keys in old for key in keys], [key for keys in new for key in keys])
    # The keys of one item can be aligned with those of several. The strictest decides.
    taken_old, taken_new, pairs = set(), set(), []
    for a, b in sorted(found, key=lambda pair: -(pair[0] % width)):
        if a // width not in taken_old and b // width not in taken_new:
            taken_old.add(a // width)
            taken_new.add(b // width)
            pairs.append((a // width, b // width))
    return sorted(pairs)
