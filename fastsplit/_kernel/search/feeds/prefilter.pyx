"""Bound the cuts of a small node, so that few columns and rows need sweeping.

The best cut that the tallies show raises the floor, and each column keeps the window of ranks
whose cuts may reach it.
"""
from libc.stdint cimport int32_t, int64_t, uint32_t

from ...ranking.column cimport Column
from ...base.types cimport Item, Window, bit_length, vector_bytes, vectorised
from ...base.memory cimport reserve
from .scores cimport Scale, bound_inside, make_scale, raise_floor, score_cut, score_t
from ...base.state cimport ITEMS, TALLIES, count_work
from .tallies cimport (
    LANES, LOW, LOW_BITS, MOST_ENTRIES, MOST_RANGE_BITS, Ranges, gather, padded, tally_by_comparing,
    tally_by_ranges,
)
from .histogram cimport counts_rows

cdef enum:
    GROUP = 32  # columns at a time

cdef Py_ssize_t MOST_COMPARED = 2 * vector_bytes()  # rows

# How to read the node's words.
cdef struct Reading:
    Scale scale
    float mean
    float rise_per_amount  # the most excess that a unit of positive amount adds
    bint counted  # whether rows are tallied apart from their weight
    int32_t n_rows
    int32_t least_rows


cdef Py_ssize_t screen(State s, Py_ssize_t first) except -1 nogil:
    """Set the windows of some candidates from `first` on, and return the next one."""
    cdef Py_ssize_t i, n_columns = min(s.n_candidates - first, <Py_ssize_t>GROUP)
    cdef void* memory = reserve(&s.scratch[<int>TALLIES], 8 * (GROUP + 1) * padded(s.n))
    if s.n <= MOST_COMPARED:
        screen_cuts(s, first, n_columns, <int32_t*>memory)
    else:
        screen_ranges(s, first, n_columns, <int64_t*>memory)
    for i in range(first, first + n_columns if s.has_categories else first):
        s.windows[i].is_open |= s.data.columns[s.candidates[i]].categorical
    count_work(s, s.n * n_columns)
    return first + n_columns


cdef inline Reading make_words(State s, int32_t* words) noexcept nogil:
    """Round the amounts until the total of either sign fits a word."""
    cdef const Item* items = <const Item*>s.scratch[<int>ITEMS].data
    cdef Py_ssize_t i, n = s.n
    cdef int64_t size = 0
    cdef int32_t total = 0
    cdef Reading reading
    for i in range(n):
        size += max(items[i].amount, <int64_t>0)
    size = max(size, size - s.total.amount)
    cdef int shift = bit_length((size + (size >> 6)) >> (31 - LOW_BITS))
    cdef int64_t step = <int64_t>1 << shift
    for i in range(n):
        words[i] = ((items[i].amount + (step >> 1)) >> shift) * (LOW + 1) + items[i].weight
        total += words[i]
    reading.scale = make_scale(s, step)
    reading.mean = <float>(total >> LOW_BITS) / <float>s.weight
    reading.rise_per_amount = 1 - reading.mean if s.classifies else 1
    reading.counted, reading.least_rows = counts_rows(s), min(s.min_leaf, n)
    reading.n_rows = n if reading.counted else total & LOW
    return reading


cdef vectorised screen_cuts(
    State s, Py_ssize_t first, Py_ssize_t n_columns, int32_t* words
) noexcept nogil:
    """Score every cut."""
    cdef int32_t lefts[MOST_ENTRIES]
    cdef int32_t counts[MOST_ENTRIES]
    cdef score_t bests[GROUP]
    cdef Py_ssize_t i, j, n = s.n, size = padded(n)
    cdef int32_t* ones = words + size
    cdef int32_t* tables = ones + size  # for each column, its ranks and then their scores
    cdef int32_t* ranks
    cdef const Column* column
    cdef score_t least, best = -1
    cdef int32_t missing, n_missing
    for j in range(n_columns):
        gather(s.data.columns[s.candidates[first + j]], s.node_rows, n, tables + 2 * size * j)
    cdef Reading reading = make_words(s, words)
    for i in range(size if reading.counted else 0):
        ones[i] = 1
    for j in range(n_columns):
        column = s.data.columns + s.candidates[first + j]
        bests[j] = -1
        if column.categorical:
            continue
        ranks = tables + 2 * size * j
        tally_by_comparing(ranks, words, n, lefts)
        if reading.counted:
            tally_by_comparing(ranks, ones, n, counts)
        missing = n_missing = 0
        for i in range(n if column.has_missing else 0):
            missing += words[i] & -<int32_t>(ranks[i] == 0)
            n_missing += ranks[i] == 0
        bests[j] = score_edges(reading, lefts, counts, size, missing, n_missing, ranks + size)
        best = max(best, bests[j])
    least = raise_floor(s, reading.scale, best)
    for j in range(n_columns):
        s.windows[first + j].is_open = False
        if bests[j] >= least:
            ranks = tables + 2 * size * j
            s.windows[first + j] = span(ranks + size, size, least, ranks)


cdef vectorised screen_ranges(
    State s, Py_ssize_t first, Py_ssize_t n_columns, int64_t* both
) noexcept nogil:
    """Score the cuts between ranges, and bound those inside."""
    cdef int32_t tallies[2][LANES + MOST_ENTRIES]
    cdef int32_t* lefts = tallies[0] + LANES
    cdef int32_t* extras = tallies[1] + LANES
    cdef score_t bests[GROUP]
    cdef Ranges ranges[GROUP]
    cdef Py_ssize_t i, j, size, n = s.n
    cdef int bits = min(bit_length(n) - 1, <int>MOST_RANGE_BITS)
    cdef int32_t* ranks = <int32_t*>(both + padded(n))
    cdef score_t* all_scores = ranks + padded(n)
    cdef Py_ssize_t most_ranges = padded((1 << bits) + 1)
    cdef score_t* scores
    cdef score_t least, best = -1
    cdef int32_t missing
    cdef const Column* column
    cdef Reading reading = make_words(s, ranks)
    for i in range(n):
        both[i] = (<int64_t>(max(ranks[i], 0) & ~LOW | 1) << 32) + ranks[i]
    for j in range(n_columns):
        column = s.data.columns + s.candidates[first + j]
        bests[j] = -1
        if column.categorical:
            continue
        gather(column[0], s.node_rows, n, ranks)
        ranges[j] = tally_by_ranges(ranks, both, n, bits, lefts, extras)
        size = padded(ranges[j].n)
        scores = all_scores + j * most_ranges
        missing = -<int32_t>(ranges[j].lowest < column.has_missing)
        bests[j] = score_edges(
            reading, lefts, extras, size, lefts[0] & missing, extras[0] & missing, scores
        )
        best = max(best, bests[j])
        if ranges[j].shift:
            tallies[0][LANES - 1] = lefts[0]  # no cut lies inside the first range
            tallies[1][LANES - 1] = extras[0]
            bests[j] = bound_insides(reading, lefts, extras, size, 0, scores)
            if missing:
                bests[j] = bound_insides(reading, lefts, extras, size, lefts[0], scores)
    least = raise_floor(s, reading.scale, best)
    for j in range(n_columns):
        s.windows[first + j].is_open = False
        if bests[j] >= least:
            scores = all_scores + j * most_ranges
            s.windows[first + j] = in_ranks(
                span(scores, padded(ranges[j].n), least, NULL), ranges[j]
            )


cdef inline Window span(
    const score_t* scores, Py_ssize_t size, score_t least, const int32_t* ranks
) noexcept nogil:
    """The lowest and highest rank, or else index, whose score reaches."""
    cdef uint32_t rank, is_short, low = ~(<uint32_t>0), high = 0
    cdef Py_ssize_t i
    for i in range(size & -LANES):
        rank = <int32_t>i if ranks == NULL else ranks[i]
        is_short = -<int32_t>(scores[i] < least)
        low, high = min(low, rank | is_short), max(high, rank & ~is_short)
    return Window(True, low, high)


cdef inline Window in_ranks(Window window, Ranges ranges) noexcept nogil:
    cdef uint32_t after = window.after - (window.after > 0 and ranges.shift > 0)
    cdef uint32_t last = min(window.last, ranges.n - 1)
    return Window(
        True, ranges.lowest + (after << ranges.shift), ranges.lowest + (last << ranges.shift)
    )


cdef inline float excess_of(Reading reading, int32_t word) noexcept nogil:
    return <float>(word >> LOW_BITS) - reading.mean * <float>(word & LOW)


cdef inline score_t score_word(Reading reading, int32_t word) noexcept nogil:
    return score_cut(reading.scale, excess_of(reading, word), word & LOW)


cdef inline score_t score_counted(Reading reading, int32_t word, int32_t count) noexcept nogil:
    cdef int32_t n_left = count & LOW, n_fewer = min(n_left, reading.n_rows - n_left)
    return score_word(reading, word) | -<int32_t>(n_fewer < reading.least_rows)


cdef inline score_t score_edges(
    Reading reading, const int32_t* lefts, const int32_t* counts, Py_ssize_t size,
    int32_t missing, int32_t n_missing, score_t* scores,
) noexcept nogil:
    """Score the cut after each tally, with missing rows on their better side. Return the best."""
    cdef score_t score, best = -1
    cdef Py_ssize_t i
    if not (missing or reading.counted):
        for i in range(size & -LANES):
            scores[i] = score = score_word(reading, lefts[i])
            best = max(best, score)
        return best
    if not reading.counted:
        counts, n_missing = lefts, missing
    for i in range(size & -LANES):
        # The sweep cuts the missing rows off only by sending them right.
        scores[i] = score = max(
            score_counted(reading, lefts[i], counts[i]) | -<int32_t>(lefts[i] == missing),
            score_counted(reading, lefts[i] - missing, counts[i] - n_missing),
        )
        best = max(best, score)
    return best


cdef inline score_t bound_insides(
    Reading reading, const int32_t* lefts, const int32_t* extras, Py_ssize_t size,
    int32_t sent_right, score_t* scores,
) noexcept nogil:
    """Raise each range's score to the most that a cut inside it can have. Return the highest."""
    cdef float rise, extreme, rise_per_weight = max(-reading.mean, <float>0)
    cdef int32_t before, after, inside
    cdef score_t score, best = -1
    cdef Py_ssize_t i
    for i in range(size & -LANES):
        before, after = lefts[i - 1] - sent_right, lefts[i] - sent_right
        inside = extras[i] - extras[i - 1]
        rise = (
            <float>(inside >> LOW_BITS) * reading.rise_per_amount
            + <float>((after - before) & LOW) * rise_per_weight
        )
        extreme = max(excess_of(reading, before), -excess_of(reading, after)) + rise
        score = bound_inside(reading.scale, extreme, before & LOW, after & LOW)
        scores[i] = score = max(scores[i], score | -<int32_t>((inside & LOW) < 2))
        best = max(best, score)
    return best
