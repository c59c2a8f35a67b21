"""Find the taught vectors most like a measured one: two levels of k-means cells over 8-bit unit vectors.

The cost of a search grows with the square root of the number of vectors.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from active_vision.retina.basis import VECTOR_SIZE
from active_vision.retina.kernels import helper, inline, kernel
from active_vision.retina.lanes import (
    LANE_NUMBERS,
    dot_products,
    greatest,
    larger,
    load16,
    prefetch,
    smaller,
    store,
    truncated,
    where_positive,
)

NEIGHBOURS = 4
_BRANCHES_PROBED = 2
_LEAVES_PROBED = 3
_LOOKAHEAD, _CACHE_LINE_BYTES = 2, 64
_LEAF_SIZE = 48
_KMEANS_ROUNDS = 2
_UNIT = 127
# A similarity and the slot it came from share one float, so that ranking needs no branches.
_SLOTS = 8192
_SIMILARITY_STEPS = 1000
_MOST_BLOCKS = _SLOTS // 16
_PAIRS = VECTOR_SIZE // 2
_BLOCK_BYTES = 16 * VECTOR_SIZE


class Index(NamedTuple):
    """A tree whose nodes are stored 16 to a block, with each block's vectors side by side."""

    blocks: np.ndarray
    """(blocks, VECTOR_SIZE / 2, 16, 2) int8."""
    links: np.ndarray
    """(16 * blocks,) int32: a cell's row in `children`, a taught vector's id, or -1 for padding."""
    children: np.ndarray
    """(cells + 1, 2) int32: the range of blocks under each cell. Row 0 is the root."""


@kernel
def quantize(vectors: np.ndarray, axes: int) -> np.ndarray:
    """8-bit unit vectors from the first `axes` components: contrast drops out here."""
    units = np.zeros(vectors.shape, np.int8)
    for row in range(len(vectors)):
        power = np.float32(1e-9)
        for axis in range(axes):
            power += vectors[row, axis] ** 2
        gain = np.float32(_UNIT / math.sqrt(power))
        for axis in range(axes):
            units[row, axis] = np.rint(vectors[row, axis] * gain)
    return units


def build_index(units: np.ndarray, ids: np.ndarray) -> Index:
    """Index the quantized vectors `units[ids]`."""
    ids = ids.astype(np.int32)
    branches, branch_sizes = _split(units, ids, 16 * math.ceil(math.sqrt(len(ids) / _LEAF_SIZE) / 16))
    members = np.split(ids, branch_sizes.cumsum())[:-1]
    leaves = [_split(units, branch, math.ceil(len(branch) / _LEAF_SIZE)) for branch in members]
    # The centres, in this order, are the cells after the root, and the leaves' members follow each other in `ids`.
    centres = np.concatenate([np.zeros((1, VECTOR_SIZE), np.int8), branches, *(each for each, _ in leaves)])
    leaf_sizes = np.concatenate([branch_sizes[:0], *(each for _, each in leaves)])
    inner_sizes = np.array([len(branches), *(len(each) for each, _ in leaves)])
    block_counts = (np.append(inner_sizes, leaf_sizes) + 15) // 16
    ends = block_counts.cumsum()
    children = np.stack([ends - block_counts, ends], axis=1).astype(np.int32)
    index = Index(np.zeros((ends[-1], _PAIRS, 16, 2), np.int8), np.full(16 * ends[-1], -1, np.int32), children)
    _file(centres, np.arange(1, len(centres), dtype=np.int32), inner_sizes, index.blocks, index.links)
    first = ends[len(branches)]
    _file(units, ids, leaf_sizes, index.blocks[first:], index.links[16 * first :])
    return index


@kernel
def _split(units: np.ndarray, ids: np.ndarray, count: int) -> tuple[Any, Any]:
    """Spherical k-means. Sorts `ids` by cell, and returns the centres and sizes of the cells that are not empty."""
    count = min(count, _SLOTS)
    centres, sizes = np.empty((count, VECTOR_SIZE), np.int8), np.zeros(count, np.int64)
    examples, labels = ids[:: max(1, len(ids) // max(40 * count, 1))].copy(), np.empty(len(ids), np.int16)
    for cell in range(count):
        for axis in range(VECTOR_SIZE):
            centres[cell, axis] = units[examples[cell * len(examples) // count], axis]
    for _ in range(_KMEANS_ROUNDS):
        _label(units, examples, centres, labels)
        sums = np.zeros((count, VECTOR_SIZE), np.float32)
        for row, example in enumerate(examples):
            for axis in range(0, VECTOR_SIZE, 16):
                at = labels[row] * VECTOR_SIZE + axis
                store(sums, at, load16(sums, at) + load16(units, example * VECTOR_SIZE + axis))
        centres = quantize(sums, VECTOR_SIZE)
    _label(units, ids, centres, labels)
    for label in labels:
        sizes[label] += 1
    places = sizes.cumsum() - sizes
    for row, each in enumerate(ids.copy()):
        ids[places[labels[row]]] = each
        places[labels[row]] += 1
    return centres[sizes > 0], sizes[sizes > 0]


@kernel
def _file(units: np.ndarray, ids: np.ndarray, sizes: np.ndarray, blocks: np.ndarray, links: np.ndarray) -> None:
    """Store `units[ids]` in cells of these sizes, each of which starts a block."""
    slot = row = 0
    for size in sizes:
        for _ in range(size):
            links[slot] = ids[row]
            for axis in range(VECTOR_SIZE):
                blocks[slot >> 4, axis >> 1, slot & 15, axis & 1] = units[ids[row], axis]
            slot, row = slot + 1, row + 1
        slot += -slot % 16


@kernel
def _label(units: np.ndarray, ids: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> None:
    """Fill `labels` with the nearest centre to each of `units[ids]`."""
    count = len(centres)
    blocks, links = np.zeros(((count + 15) // 16, _PAIRS, 16, 2), np.int8), np.empty(count, np.int32)
    _file(centres, np.arange(count).astype(np.int32), np.full(1, count), blocks, links)
    visits, keys, query = np.arange(len(blocks)), np.empty(1, np.int32), np.empty(VECTOR_SIZE, np.int16)
    for row, each in enumerate(ids):
        for axis in range(VECTOR_SIZE):
            query[axis] = units[each, axis]
        _rank(blocks, visits, query, keys)
        labels[row] = min(keys[0] % _SLOTS, count - 1)


@kernel
def nearest_leaves(index: Index, units: np.ndarray) -> np.ndarray:
    """The row in `children` of the leaf that each vector belongs in."""
    blocks, links, children = index
    leaves, visits = np.zeros(len(units), np.int64), np.arange(len(blocks))
    keys = np.empty(1, np.int32)
    for row, query in enumerate(units.astype(np.int16)):
        for _ in range(2):
            first, end = children[leaves[row]]
            _rank(blocks, visits[first : min(end, first + _MOST_BLOCKS)], query, keys)
            leaves[row] = links[16 * first + (keys[0] % _SLOTS if keys[0] >= _SLOTS else 0)]
    return leaves


@inline
def _rank(blocks: np.ndarray, visits: np.ndarray, query: np.ndarray, keys: np.ndarray) -> None:
    """Fill `keys`, best first, with similarity * _SLOTS + slot. Each lane offers its best two."""
    slots = load16(LANE_NUMBERS, 0)
    best = second = slots * 0
    for block in visits:
        products = dot_products(blocks, block * _BLOCK_BYTES, query, _PAIRS)
        key = truncated(products * (_SIMILARITY_STEPS / _UNIT**2)) * _SLOTS + slots
        second = larger(second, smaller(best, key))
        best = larger(best, key)
        slots += 16
    limit = np.float32(2 * _SLOTS * _SIMILARITY_STEPS)
    for rank in range(len(keys)):
        limit = greatest(larger(where_positive(limit - best, best), where_positive(limit - second, second)))
        keys[rank] = int(limit)


@kernel
def search(index: Index, units: np.ndarray) -> tuple[Any, Any]:
    """Ids (-1 for none) and cosine similarities of each vector's NEIGHBOURS, nearest first."""
    found, similarities = np.zeros((len(units), 1), np.int32), np.zeros((len(units), NEIGHBOURS), np.float32)
    queries, visits = units.astype(np.int16), np.empty(_MOST_BLOCKS, np.int64)
    for wanted in (_BRANCHES_PROBED, _LEAVES_PROBED, NEIGHBOURS):
        cells, found = found, np.empty((len(units), wanted), np.int32)
        _descend(index, queries, cells, visits, np.empty(wanted, np.int32), found, similarities)
    return found, similarities


@helper
def _descend(
    index: Index,
    queries: np.ndarray,
    cells: np.ndarray,
    visits: np.ndarray,
    keys: np.ndarray,
    found: np.ndarray,
    similarities: np.ndarray,
) -> None:
    """Fill `found` with the links of the nearest children of each vector's cells, or -1."""
    blocks, links, children = index
    for row in range(len(queries)):
        visited = 0
        for probe in range(cells.shape[1]):
            cell, coming = cells[row, probe], cells[min(row + _LOOKAHEAD, len(queries) - 1), probe]
            if len(keys) == NEIGHBOURS and coming >= 0:  # leaves are too many to stay in the processor's cache
                for block in range(children[coming, 0], children[coming, 1]):
                    for line in range(0, _BLOCK_BYTES, _CACHE_LINE_BYTES):
                        prefetch(blocks, block * _BLOCK_BYTES + line)
            if cell >= 0:
                first, end = children[cell, 0], children[cell, 1]
                for block in range(first, min(end, first + _MOST_BLOCKS - visited)):
                    visits[np.uint64(visited)] = block
                    visited += 1
        _rank(blocks, visits[:visited], queries[row], keys)
        for rank in range(len(keys)):
            slot = keys[rank] & (_SLOTS - 1)
            similarities[row, rank] = (keys[rank] - slot) * np.float32(1 / _SLOTS / _SIMILARITY_STEPS)
            is_padding = keys[rank] < _SLOTS  # which is similar to nothing
            found[row, rank] = -1 if is_padding else 16 * visits[slot >> 4] + (slot & 15)
    for row in range(len(queries)):  # a loop of its own lets these cache misses overlap
        for rank in range(len(keys)):
            if found[row, rank] >= 0:
                found[row, rank] = links[found[row, rank]]
