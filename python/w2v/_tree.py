"""The Huffman tree of hierarchical softmax."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Floats, check, ffi, lib, own, pointer_to, view


class Tree:
    """Word w passes `nodes[starts[w]:starts[w + 1]]`, and at each turns as `bits` says."""

    def __init__(self, starts: NDArray[Any], nodes: NDArray[Any], bits: NDArray[Any]) -> None:
        self.starts, self.nodes, self.bits = starts, nodes, bits

    @classmethod
    def from_counts(cls, counts: NDArray[Any]) -> "Tree":
        counts = counts.astype(np.uint64)
        tree = own(ffi.new("w2v_tree *"), lib.w2v_tree_free)
        check(lib.w2v_tree_init(tree, pointer_to(counts, "uint64_t"), len(counts), 0))
        starts = view(tree.path_starts, len(counts) + 1, np.int64, tree)
        depths = np.diff(starts)
        codes = np.repeat(view(tree.codes, len(counts), np.int64, tree), depths)
        steps = np.arange(len(codes)) - np.repeat(starts[:-1], depths)
        return cls(starts, view(tree.paths, len(codes), np.uint32, tree), codes >> 63 - steps & 1)

    @classmethod
    def from_paths(cls, points: Sequence[Any], codes: Sequence[Any]) -> "Tree":
        starts = np.cumsum([0, *map(len, points)])
        return cls(starts, np.concatenate(points).astype(int), np.concatenate(codes).astype(int))

    def log_chance(self, word: int, hidden: Floats, weights: Floats) -> float:
        """The sum for each row of `hidden`."""
        path = slice(self.starts[word], self.starts[word + 1])
        scores = hidden @ weights[self.nodes[path]].T
        return -float(np.logaddexp(0, scores * (2 * self.bits[path] - 1)).sum())

    def _branches(self) -> list[tuple[int, int]]:
        """For each node, a hash of the words below each of its two sides."""
        words = len(self.starts) - 1
        hashes = np.random.default_rng(0).integers(1 << 62, size=words)
        sums = np.zeros((words - 1, 2), np.int64)
        np.add.at(sums, (self.nodes, self.bits), np.repeat(hashes, np.diff(self.starts)))
        return [(left, right) for left, right in sums.tolist()]

    def take_weights(self, other: "Tree", weights: Floats) -> Floats:
        """Nodes that divide the same words as one of `other` get its row, and the rest zeros."""
        places = {sides: node for node, sides in enumerate(other._branches())}
        taken = np.zeros_like(weights)
        for node, sides in enumerate(self._branches()):
            if sides in places:
                taken[node] = weights[places[sides]]
            elif sides[::-1] in places:
                taken[node] = -weights[places[sides[::-1]]]
        return taken
