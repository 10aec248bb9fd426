# Bundle features of few values into one byte, whose digits are their ranks.
#
# One histogram of a bundle then gives each member's, for the cost of filling one. Unlike LightGBM's
# bundles, the members need not exclude each other, and nothing is lost.
from libc.stdint cimport uint8_t
from libc.string cimport memset

from ..base.memory cimport Buffer, reserve
from .feature cimport Feature, is_plain

cdef enum:
    MOST_BUNDLE_RANKS = 128
    MOST_MEMBER_RANKS = 16
    LEAST_BUNDLED_ROWS = 4 * MOST_BUNDLE_RANKS  # With fewer, adding up the bins costs too much.


cdef inline bint can_bundle(const Feature* feature) noexcept nogil:
    return is_plain(feature) and feature.width == 1 and 1 < feature.n_ranks <= MOST_MEMBER_RANKS


cdef inline int make_bundles(
    Feature* features, Py_ssize_t n_features, Py_ssize_t n_rows, Buffer* storage
) except -1 nogil:
    """Put the bundles, as features numbered from 1, at the start of the storage."""
    cdef Py_ssize_t j, row, n_bundles = 0, size = MOST_BUNDLE_RANKS
    cdef Feature* feature
    for j in range(n_features):
        feature = features + j
        if can_bundle(feature):
            if size * feature.n_ranks > MOST_BUNDLE_RANKS:
                n_bundles, size = n_bundles + 1, 1
            feature.bundle, feature.bundle_stride = n_bundles, size
            size *= feature.n_ranks
    size = (n_bundles + 1) * sizeof(Feature) + n_bundles * n_rows
    cdef Feature* bundles = <Feature*>memset(reserve(storage, size), 0, size)
    cdef uint8_t* codes
    cdef const uint8_t* ranks
    cdef uint8_t stride
    for j in range(n_features):
        feature = features + j
        if feature.bundle:
            codes = <uint8_t*>(bundles + n_bundles + 1) + (feature.bundle - 1) * n_rows
            ranks, stride = <const uint8_t*>feature.ranks, feature.bundle_stride
            for row in range(n_rows):
                codes[row] += ranks[row] * stride
            bundles[feature.bundle].ranks, bundles[feature.bundle].width = codes, 1
            bundles[feature.bundle].n_ranks = stride * feature.n_ranks
    return 0
