"""The prefilter: score a small node's splits in float32, so that few of them need sweeping.

The best score raises the lower bound, and each feature keeps the window of ranks that may reach it.
"""
cimport cython
from libc.stdint cimport uint32_t

from ...base.blocks cimport allocate
from ...base.platform cimport bit_length, vectorised
from ...base.threads cimport count_work
from ...criteria.bounds cimport largest_excess
from ...criteria.criterion cimport Criterion
from ...criteria.dataset cimport Dataset
from ...criteria.encoding cimport Item
from ...criteria.stats cimport NodeStats
from ...ranking.feature cimport Feature
from ...ranking.gather cimport LANES, gather, padded
from .histogram cimport counts_rows
from .scores cimport Scale, bound_inside, least_score, make_scale, score_edge, score_t
from .words cimport MOST_BITS, MOST_ENTRIES, WEIGHT_BITS, WEIGHT_MASK, Binning, total_by_bins

# How to read the node's words.
cdef struct Reading:
    Scale scale
    float mean
    float rise_per_amount  # The most excess that a unit of positive amount adds.
    bint counted  # True if rows are counted apart from their weight.
    int32_t n_rows
    int32_t least_rows


@cython.final
@cython.auto_pickle(False)
cdef class Prefilter:
    def __cinit__(self, Candidates candidates not None, Selection selection not None):
        self.candidates, self.selection = candidates, selection


cdef Py_ssize_t filter_candidates(Prefilter prefilter, Py_ssize_t first) except -1 nogil:
    """Set the windows of some candidates from `first` on, and return the next one."""
    cdef Py_ssize_t n = min(prefilter.candidates.n_plain - first, <Py_ssize_t>FEATURES_AT_ONCE)
    if prefilter.windows == NULL:
        allocate_workspace(prefilter, prefilter.candidates.stats.data)
    filter_by_bins(prefilter, prefilter.candidates.stats, first, n)
    count_work(prefilter.candidates.stats.data.threads, prefilter.candidates.stats.n_rows * n)
    return first + n


cdef int allocate_workspace(Prefilter prefilter, Dataset data) except -1 nogil:
    cdef Py_ssize_t size = padded(min(data.n_samples, <Py_ssize_t>WEIGHT_MASK))
    prefilter.both_words = <int64_t*>allocate(data.arena, size, sizeof(int64_t))
    size = size + FEATURES_AT_ONCE * min(size + LANES, <Py_ssize_t>MOST_ENTRIES)
    prefilter.workspace = <int32_t*>allocate(data.arena, size, sizeof(int32_t))
    prefilter.windows = <Window*>allocate(data.arena, data.n_dense, sizeof(Window))
    return 0


cdef inline Reading make_words(Criterion criterion, int32_t* words) noexcept nogil:
    """Round the amounts until the total of either sign fits a word."""
    cdef const Item* items = &criterion.items[0]
    cdef Py_ssize_t i, n = criterion.stats.n_rows
    cdef int64_t size = 0
    cdef int32_t total = 0
    cdef Reading reading
    for i in range(n):
        size += max(items[i].amount, <int64_t>0)
    size = max(size, size - criterion.total.amount)
    cdef int shift = bit_length((size + (size >> 6)) >> (31 - WEIGHT_BITS))
    cdef int64_t step = <int64_t>1 << shift
    for i in range(n):
        words[i] = ((items[i].amount + (step >> 1)) >> shift) * (WEIGHT_MASK + 1) + items[i].weight
        total += words[i]
    reading.scale = make_scale(criterion, step)
    reading.mean = <float>(total >> WEIGHT_BITS) / <float>criterion.stats.weight
    reading.rise_per_amount = 1 - reading.mean if criterion.data.classifies else 1
    reading.counted = counts_rows(criterion.data)
    reading.least_rows = min(criterion.data.options.min_samples_leaf, n)
    reading.n_rows = n if reading.counted else total & WEIGHT_MASK
    return reading


cdef vectorised filter_by_bins(
    Prefilter prefilter, NodeStats stats, Py_ssize_t first, Py_ssize_t n_features
) noexcept nogil:
    """Score the splits between bins, and bound those inside."""
    cdef int32_t totals[2][LANES + MOST_ENTRIES]
    cdef int32_t* lefts = totals[0] + LANES
    cdef int32_t* extras = totals[1] + LANES
    cdef score_t bests[FEATURES_AT_ONCE]
    cdef Binning bins[FEATURES_AT_ONCE]
    cdef Py_ssize_t i, j, size, n = stats.n_rows
    cdef int bits = min(bit_length(padded(n)) - 1, <int>MOST_BITS)
    cdef const int32_t* features = prefilter.candidates.features + first
    cdef int64_t* both = prefilter.both_words
    cdef int32_t* ranks = prefilter.workspace
    cdef score_t* all_scores = ranks + padded(n)
    cdef Py_ssize_t most_bins = padded((1 << bits) + 1)
    cdef score_t* scores
    cdef score_t least, best = -1
    cdef int32_t missing
    cdef const Feature* feature
    cdef Reading reading = make_words(prefilter.selection.criterion, ranks)
    for i in range(n):
        both[i] = (<int64_t>(max(ranks[i], 0) & ~WEIGHT_MASK | 1) << 32) + ranks[i]
    for j in range(n_features):
        feature = stats.data.features + features[j]
        gather(feature[0], stats.rows, n, ranks)
        bins[j] = total_by_bins(ranks, both, n, bits, lefts, extras)
        size = padded(bins[j].n)
        scores = all_scores + j * most_bins
        missing = -<int32_t>(bins[j].lowest < feature.has_missing)
        bests[j] = score_edges(
            reading, lefts, extras, size, lefts[0] & missing, extras[0] & missing, scores
        )
        best = max(best, bests[j])
        if bins[j].shift:
            totals[0][LANES - 1] = lefts[0]  # No split lies inside the first bin.
            totals[1][LANES - 1] = extras[0]
            bests[j] = bound_insides(reading, lefts, extras, size, 0, scores)
            if missing:
                bests[j] = bound_insides(reading, lefts, extras, size, lefts[0], scores)
    least = least_score(prefilter.selection, reading.scale, best)
    for j in range(n_features):
        prefilter.windows[first + j].is_open = False
        if bests[j] >= least:
            scores = all_scores + j * most_bins
            prefilter.windows[first + j] = in_ranks(
                span(scores, padded(bins[j].n), least), bins[j]
            )


cdef inline Window span(const score_t* scores, Py_ssize_t size, score_t least) noexcept nogil:
    """The first and last bin whose score reaches."""
    cdef uint32_t rank, is_short, low = ~(<uint32_t>0), high = 0
    cdef Py_ssize_t i
    for i in range(size & -LANES):
        rank = <int32_t>i
        is_short = -<int32_t>(scores[i] < least)
        low, high = min(low, rank | is_short), max(high, rank & ~is_short)
    return Window(True, low, high)


cdef inline Window in_ranks(Window window, Binning bins) noexcept nogil:
    cdef uint32_t after = window.after - (window.after > 0 and bins.shift > 0)
    cdef uint32_t last = min(window.last, bins.n - 1)
    return Window(
        True, bins.lowest + (after << bins.shift), bins.lowest + (last << bins.shift)
    )


cdef inline float excess_of(Reading reading, int32_t word) noexcept nogil:
    return <float>(word >> WEIGHT_BITS) - reading.mean * <float>(word & WEIGHT_MASK)


cdef inline score_t score_word(Reading reading, int32_t word) noexcept nogil:
    return score_edge(reading.scale, excess_of(reading, word), word & WEIGHT_MASK)


cdef inline score_t score_counted(Reading reading, int32_t word, int32_t count) noexcept nogil:
    cdef int32_t n_left = count & WEIGHT_MASK, n_fewer = min(n_left, reading.n_rows - n_left)
    return score_word(reading, word) | -<int32_t>(n_fewer < reading.least_rows)


cdef inline score_t score_edges(
    Reading reading, const int32_t* lefts, const int32_t* counts, Py_ssize_t size,
    int32_t missing, int32_t n_missing, score_t* scores,
) noexcept nogil:
    """Score the split after each total, with missing rows on their better side. Return the best."""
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
        # The sweep splits the missing rows off only by sending them right.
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
    """Raise each bin's score to the most that a split inside it can have. Return the highest."""
    cdef float extreme, rise_per_weight = max(-reading.mean, <float>0)
    cdef int32_t before, after, inside
    cdef score_t score, best = -1
    cdef Py_ssize_t i
    for i in range(size & -LANES):
        before, after = lefts[i - 1] - sent_right, lefts[i] - sent_right
        inside = extras[i] - extras[i - 1]
        extreme = largest_excess(
            max(excess_of(reading, before), -excess_of(reading, after)),
            <float>(inside >> WEIGHT_BITS), <float>((after - before) & WEIGHT_MASK),
            reading.rise_per_amount, rise_per_weight,
        )
        score = bound_inside(reading.scale, extreme, before & WEIGHT_MASK, after & WEIGHT_MASK)
        scores[i] = score = max(scores[i], score | -<int32_t>((inside & WEIGHT_MASK) < 2))
        best = max(best, score)
    return best
