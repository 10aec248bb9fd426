"""Rank a feature whose values repeat, without sorting all its rows."""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..base.keys cimport make_key, position_of, rank_of
from ..base.memory cimport reserve
from ..base.platform cimport bit_length, vectorised
from .feature cimport rank_t
from .ranker cimport make_room, ordinal, read, scatter, sort_rows, write_ranks

cdef enum:
    N_SAMPLED = 32

cdef uint32_t NO_ROW = ~(<uint32_t>0)


cdef int rank_by_hashing(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n, Py_ssize_t most, bint wide
) except -1 nogil:
    """Return 0, with little time lost, if the feature has more than `most` distinct values."""
    cdef int bits = bit_length(most - 1) + 3
    cdef Py_ssize_t n_cells = <Py_ssize_t>1 << bits, stride = ranker.stride, i, n_seen = 0
    cdef uint64_t* seen = <uint64_t*>reserve(&ranker.hashing, 14 * (most + 1) + 2 * (n_cells + n))
    cdef uint32_t* first_row = <uint32_t*>(seen + most + 1)
    cdef uint16_t* rank_of_id = <uint16_t*>(first_row + most + 1)
    cdef uint16_t* cells = rank_of_id + most + 1
    cdef uint16_t* ids = cells + n_cells
    cdef uint64_t bits_of_value, cell
    cdef value_t value
    cdef Py_ssize_t n_probes = 0
    cdef uint16_t id_  # Ids count from 1, because 0 marks an empty cell.
    memset(cells, 0, 2 * n_cells)
    seen[0] = 0
    for i in range(n):
        # Raw bits will do: the sort below gives equal values one rank.
        value = read(values, stride, i)
        bits_of_value = 0
        memcpy(&bits_of_value, &value, sizeof(value_t))
        cell = (bits_of_value ^ bits_of_value >> 29) * 0x9E3779B97F4A7C15ULL >> (64 - bits)
        id_ = cells[cell]
        while seen[id_] != bits_of_value or id_ == 0:
            if id_ == 0:
                if n_seen == most or n_seen == i == 512:
                    return 0
                first_row[n_seen] = i
                n_seen += 1
                seen[n_seen] = bits_of_value
                cells[cell] = n_seen
            else:
                n_probes += 1
                if n_probes > n:
                    return 0
                cell = (cell + 1) & (n_cells - 1)
            id_ = cells[cell]
        ids[i] = id_
    sort_rows(ranker, feature, values, first_row, n_seen)
    make_room(ranker, feature, n, wide)
    scatter(ranker.packed, n_seen, rank_of_id + 1, feature.row_of_rank)
    for i in range(feature.n_ranks):
        feature.row_of_rank[i] = first_row[feature.row_of_rank[i]]
    translate_feature(feature, ids, n, rank_of_id, 0)
    return 1


cdef int rank_small_integers(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n, bint wide
) except -1 nogil:
    """Counts, codes and labels need no hash. Return 0, early, for any other feature."""
    cdef Py_ssize_t i, start = 0, n_ids, n_seen = 0
    cdef uint32_t* first_row = <uint32_t*>reserve(&ranker.hashing, 6 * min(n, 1 << 16) + 2 * n)
    cdef uint16_t* rank_of_id = <uint16_t*>(first_row + min(n, 1 << 16))
    cdef uint16_t* ids = rank_of_id + min(n, 1 << 16)
    cdef int32_t extremes[2]
    extremes[0], extremes[1] = 0xFFFF, 0
    while start < n:
        n_ids = min(n - start, 64 + start)
        shorten(values + start, n_ids, ids + start, extremes)
        if extremes[0] < 0 or extremes[1] - extremes[0] >= n:
            return 0
        start += n_ids
    n_ids = <uint16_t>(extremes[1] - extremes[0]) + 1
    memset(first_row, 0xFF, 4 * n_ids)
    for i in range(n):
        if first_row[ids[i] - extremes[0]] == NO_ROW:
            first_row[ids[i] - extremes[0]] = i
            n_seen += 1
            if n_seen == n_ids:
                break
    feature.n_ranks = n_seen
    make_room(ranker, feature, n, wide)
    n_seen = 0
    for i in range(n_ids):
        rank_of_id[i] = n_seen
        if first_row[i] != NO_ROW:
            feature.row_of_rank[n_seen] = first_row[i]
            n_seen += 1
    translate_feature(feature, ids, n, NULL if n_seen == n_ids else rank_of_id, extremes[0])
    return 1


cdef vectorised shorten(
    const value_t* values, Py_ssize_t n, uint16_t* ids, int32_t* extremes
) noexcept nogil:
    """Shift whole numbers into 16 bits, and update their extremes. A low of -1 means failure."""
    cdef uint16_t id_, low = extremes[0], high = extremes[1]
    cdef uint64_t whole, misfit = 0
    cdef double shifted
    cdef value_t value
    cdef Py_ssize_t i
    for i in range(n):
        value = values[i]
        if value_t is int64_t:
            whole = <uint64_t>value
        else:
            # After this addition, the last bits of a float are the whole number.
            shifted = <double>value + 1.5 * 2.0 ** 52
            misfit |= <uint64_t>(shifted - 1.5 * 2.0 ** 52 != value)
            memcpy(&whole, &shifted, 8)
            whole -= 0x4338000000000000ULL
        whole += 1 << 14
        misfit |= whole >> 16
        id_ = <uint16_t>whole
        low, high = min(low, id_), max(high, id_)
        ids[i] = id_
    extremes[0], extremes[1] = -1 if misfit else low, high


cdef void translate_feature(
    Feature* feature, const uint16_t* ids, Py_ssize_t n, const uint16_t* rank_of_id, int first_id
) noexcept nogil:
    """Write each row's rank. `rank_of_id` is NULL if the ids are consecutive."""
    if feature.width == 1:
        translate(ids, n, rank_of_id, first_id, <uint8_t*>feature.ranks)
    elif feature.width == 2:
        translate(ids, n, rank_of_id, first_id, <uint16_t*>feature.ranks)
    else:
        translate(ids, n, rank_of_id, first_id, <uint32_t*>feature.ranks)


cdef vectorised translate(
    const uint16_t* ids, Py_ssize_t n, const uint16_t* rank_of_id, int first_id, rank_t* ranks
) noexcept nogil:
    cdef Py_ssize_t i
    if rank_of_id == NULL:
        for i in range(n):
            ranks[i] = <rank_t>(ids[i] - first_id)
    else:
        for i in range(n):
            ranks[i] = <rank_t>rank_of_id[ids[i] - first_id]


cdef int rank_around_mode(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n, bint wide
) except -1 nogil:
    """If one value, such as zero, fills half of a sample, sort one row of it and the other rows."""
    cdef uint32_t sample[N_SAMPLED]
    cdef Py_ssize_t i, stride = ranker.stride, n_sorted = 1, half = N_SAMPLED // 2
    for i in range(N_SAMPLED):
        sample[i] = i * (n // N_SAMPLED)
    sort_rows(ranker, feature, values, sample, N_SAMPLED)
    for i in range(half):
        if rank_of(ranker.packed[i]) == rank_of(ranker.packed[i + half]):
            break
    else:
        return 0
    cdef uint32_t* rows = <uint32_t*>reserve(&ranker.hashing, 4 * (n + 1))
    rows[0] = sample[position_of(ranker.packed[half])]
    cdef uint64_t mode = ordinal(read(values, stride, rows[0]))
    for i in range(n):
        rows[n_sorted] = i
        n_sorted += ordinal(read(values, stride, i)) != mode
    sort_rows(ranker, feature, values, rows, n_sorted)
    cdef uint32_t rank_of_mode = 0
    cdef uint64_t key
    for i in range(n_sorted):
        key = ranker.packed[i]
        rank_of_mode = rank_of(key) if position_of(key) == 0 else rank_of_mode
        ranker.packed[i] = make_key(rank_of(key), rows[position_of(key)])
    write_ranks(ranker, feature, n, wide, ranker.packed, n_sorted, rank_of_mode)
    return 1
