# Types that every part of the kernel shares.
#
# Glossary
#   row     index into the caller's table
#   slot    position of a row within the node being searched
#   rank    index of a value among its column's distinct values; missing sorts first
#   key     rank << 32 | slot, so that sorting keys sorts a node by one column
#   item    what a key's slot stands for: one row's amounts, or the totals of many rows
#   feed    sorted keys with their items: the input of the sweep
#   cost    impurity * weight, summed over outputs
#   gain    a node's cost less the cost of both sides of a cut
#   floor   the gain below which a cut can neither win nor tie
#   excess  the left side's amount, less its weight's share of the node's amount
#   reach   how far a row's amount can lie from the mean, per unit of weight
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef extern from "platform.h":
    # As a return type, this has the function compiled for wider vector units too.
    ctypedef void vectorised "FASTSPLIT_VECTORISED void"
    void prefetch "fastsplit_prefetch"(const void* address) nogil
    int vector_bytes "fastsplit_vector_bytes"() nogil  # in `vectorised` functions
    int bit_length "fastsplit_bit_length"(uint64_t value) nogil

ctypedef fused rank_t:
    uint8_t
    uint16_t
    uint32_t

ctypedef fused cell_t:
    uint32_t
    double

# The next three follow the order of the names in the facade.
cdef enum Criterion:
    GINI, ENTROPY, SQUARED_ERROR, POISSON, ABSOLUTE_ERROR

cdef enum TieRule:
    LOWEST, HIGHEST, SKLEARN

cdef enum Strategy:
    SORT, PRESORT, BUCKETS, SCREEN, AUTOMATIC

cdef enum Accumulator:
    PAIR, COUNTS, SHARES, MEANS, MEDIANS

cdef struct Item:
    int64_t weight
    int64_t amount  # PAIR: weight * target. COUNTS and SHARES: the class.

# How a node's rows become items. Integers add exactly and in any order, so totals can be
# merged and subtracted without moving a cut.
cdef struct Frame:
    Accumulator accumulator
    int32_t n_classes  # present in the node; 0 for regression
    uint32_t counted_label  # two classes: the one that counts as target 1
    double centre
    double y_scale
    double amount_scale
    double weight_scale

cdef struct Node:
    Py_ssize_t start  # the node's rows are rows[start:end]
    Py_ssize_t end
    Py_ssize_t depth
    Py_ssize_t parent
    bint is_left
    bint is_hard_to_bound  # most of its parent's rows were in buckets that needed sweeping
    bint presorted
    bint lists_imply  # its presorted lists leave out the rows of rank 0 where most have it
    int32_t n_constant  # columns that its ancestors found constant
    int32_t bucket_bits
    double lowest_value  # from monotonic constraints above it
    double highest_value
    double mean_guess
    uint32_t labels[2]  # if the cut above knew that there are no others, and their exact weights
    double label_weights[2]
    Item* totals  # per bucket, if known already; only then is `frame` meaningful
    Frame frame

cdef struct Feed:
    Py_ssize_t start  # keys[start:values_start] are missing, keys[values_start:end] are not
    Py_ssize_t values_start
    Py_ssize_t end
    Py_ssize_t n_implied  # the first keys, all of rank 0, whose slots are not filled in
    const Item* items
    const int64_t* n_rows  # running total by key; NULL when each key is one row
    int32_t feature
    bint true_ranks  # false when they only number buckets or categories

# What the screen leaves of a column: the cuts that follow its ranks from `after` to `last`.
cdef struct Window:
    bint is_open
    uint32_t after
    uint32_t last

cdef struct Cut:
    double gain
    int32_t feature
    uint32_t lower  # ranks on either side; equal for missing-against-the-rest
    uint32_t upper
    uint8_t has_missing
    uint8_t missing_left
    uint8_t contested  # another cut of this column may tie with it
    Item left  # PAIR only
    double middle  # of the sides' values, under a monotonic constraint

# One node of a finished tree.
cdef struct Record:
    Py_ssize_t left
    Py_ssize_t right
    Py_ssize_t feature
    double threshold
    double impurity
    Py_ssize_t n_rows
    double weight
    double cost  # in the root's units: finite even where `impurity` overflows
    uint8_t missing_left


cdef inline uint64_t make_key(uint64_t rank, uint64_t slot) noexcept nogil:
    return rank << 32 | slot


cdef inline uint32_t rank_of(uint64_t key) noexcept nogil:
    return <uint32_t>(key >> 32)


cdef inline uint32_t slot_of(uint64_t key) noexcept nogil:
    return <uint32_t>key


cdef inline const cell_t* gathered(
    const cell_t* cells, Py_ssize_t stride, const uint32_t* rows, Py_ssize_t n, cell_t* spare
) noexcept nogil:
    """The cells of some ascending rows side by side, as vector instructions need them."""
    cdef Py_ssize_t i
    if stride == 1 and n > 8 and rows[n - 1] - rows[0] == n - 1:
        return cells + rows[0]
    for i in range(n):
        spare[i] = cells[rows[i] * stride]
    return spare
