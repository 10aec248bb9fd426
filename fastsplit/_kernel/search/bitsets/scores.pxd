# Score all the listed splits of a small node side by side, in vectors.
#
# Each row has a word whose parts add up without carrying into each other. The total of the words
# of a split's left side then says all that its score needs. "Bit sets" in docs/algorithm.md shows
# that the scores are as exact as the sweep's.
from libc.math cimport fabs
from libc.stdint cimport INT64_MIN, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ...base.options cimport SKLEARN
from ...criteria.dataset cimport weight_of
from ...criteria.encoding cimport Encoding, choose_scales, encode_amount
from ...criteria.impurities cimport scaled_purity, squared_gain
from ...criteria.sklearn_formulas cimport sklearn_gini, sklearn_proxy
from ...criteria.stats cimport NodeStats
from .columns cimport MOST_ROWS
from .splits cimport SplitList

cdef enum:
    MOST_WEIGHT = 255  # Of a node. A weight then fits one byte of a word.
    WIDTH = 8  # This many splits are scored at a time.


cdef inline Py_ssize_t n_vectors(const SplitList* splits) noexcept nogil:
    return <size_t>(splits.n + WIDTH - 1) // WIDTH


cdef inline int64_t as_score(double value) noexcept nogil:
    """The bits of a float that is not negative. They order as it does, and vectorise better."""
    cdef int64_t bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline double from_score(int64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline void total_words(
    const uint64_t* lefts, uint64_t rows, const uint64_t* words, uint64_t* totals
) noexcept nogil:
    """Total the words of the left sides of a vector of splits. `words` is by position."""
    cdef uint64_t row, word
    cdef Py_ssize_t j
    for j in range(<int>WIDTH):
        totals[j] = 0
    while rows:
        row, word = rows & -rows, words[0]
        rows, words = rows & (rows - 1), words + 1
        for j in range(<int>WIDTH):
            totals[j] += word & -<uint64_t>(lefts[j] & row == row)


cdef inline double amount_of(uint64_t word) noexcept nogil:
    """It is converted in halves, because only AVX-512 has that for vectors of 64-bit integers."""
    return <int32_t>(word >> 32) * 2.0 ** 32 + <int32_t>(<uint32_t>word >> 8) * 256.0


cdef inline double score_means(NodeStats stats, const SplitList* splits) noexcept nogil:
    """A score is a gain. Return the cost that a gain of 1 stands for.

    A word is the row's amount, as in the SUMS encoding, with its weight in the lowest byte.
    """
    cdef uint64_t words[MOST_ROWS]
    cdef uint64_t totals[WIDTH]
    cdef Encoding encoding
    cdef Py_ssize_t i, j
    cdef int64_t amount, total = 0
    cdef int64_t* scores
    cdef double left, right, excess, weight = stats.weight
    cdef double least = max(stats.data.options.min_weight_leaf, 1.0)
    choose_scales(stats, &encoding)
    for i in range(stats.n_rows):
        left = weight_of(stats.data, stats.rows[i])
        amount = encode_amount(encoding, left, stats.data.targets[stats.rows[i]])
        amount &= ~(<int64_t>MOST_WEIGHT)
        words[i], total = amount + <int64_t>left, total + amount
    cdef double mean = total / weight
    for i in range(n_vectors(splits)):
        total_words(splits.lefts + i * WIDTH, splits.rows, words, totals)
        scores = splits.scores + i * WIDTH
        for j in range(<int>WIDTH):
            left = <int32_t>(totals[j] & MOST_WEIGHT)
            right = weight - left
            excess = amount_of(totals[j]) - mean * left
            scores[j] = (
                as_score(squared_gain(left, right, excess)) if min(left, right) >= least
                else INT64_MIN
            )
    return 1 / (encoding.amount_scale * encoding.amount_scale)


cdef inline void score_classes(NodeStats stats, const SplitList* splits) noexcept nogil:
    """A score is minus the bits of the cost of the two sides.

    A word has a byte for each of eight classes, and holds the row's weight in its class's byte.
    """
    cdef uint64_t words[8][MOST_ROWS]
    cdef uint64_t totals[WIDTH]
    cdef int32_t lefts[WIDTH]
    cdef int32_t left_squares[WIDTH]
    cdef int32_t right_squares[WIDTH]
    cdef Py_ssize_t i, j, k, group, n_classes = stats.n_classes
    cdef int32_t count, class_weight
    cdef uint64_t word
    for group in range((n_classes + 7) // 8):
        for i in range(stats.n_rows):
            k = stats.index_of_class[stats.data.labels[0][stats.rows[i]]]
            word = <uint64_t><int64_t>weight_of(stats.data, stats.rows[i]) << 8 * (k & 7)
            words[group][i] = word & -<uint64_t>(k >> 3 == group)
    for i in range(n_vectors(splits)):
        for j in range(<int>WIDTH):
            lefts[j] = left_squares[j] = right_squares[j] = 0
        for group in range((n_classes + 7) // 8):
            total_words(splits.lefts + i * WIDTH, splits.rows, words[group], totals)
            for k in range(min(n_classes - 8 * group, 8)):
                class_weight = <int32_t>stats.class_weights[8 * group + k]
                for j in range(<int>WIDTH):
                    count = <int32_t>totals[j] & MOST_WEIGHT
                    totals[j] >>= 8
                    lefts[j] += count
                    left_squares[j] += count * count
                    right_squares[j] += (class_weight - count) * (class_weight - count)
        score_gini(stats, lefts, left_squares, right_squares, splits.scores + i * WIDTH)


cdef inline void score_gini(
    NodeStats stats, const int32_t* lefts, const int32_t* left_squares,
    const int32_t* right_squares, int64_t* scores,
) noexcept nogil:
    """Outside scikit-learn's rule, one division of whole numbers keeps ties and order exact."""
    cdef double left, right, purity, cost, weight = stats.weight
    cdef double least = max(stats.data.options.min_weight_leaf, 1.0)
    cdef bint follows_sklearn = stats.data.options.tie_rule == SKLEARN
    cdef bint fuses = stats.data.options.fused_multiply_add
    cdef Py_ssize_t j
    for j in range(<int>WIDTH):
        left, right = lefts[j], weight - lefts[j]
        if follows_sklearn:
            cost = fabs(sklearn_proxy(
                fuses, left, sklearn_gini(left_squares[j], left),
                right, sklearn_gini(right_squares[j], right),
            ))
        else:
            purity = scaled_purity(left, right, left_squares[j], right_squares[j])
            cost = (left * right * weight - purity) / (left * right)
        scores[j] = -as_score(cost) if min(left, right) >= least else INT64_MIN
