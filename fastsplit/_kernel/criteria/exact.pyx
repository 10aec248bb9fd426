"""Compare classification splits whose gains nearly tie, from their exact class counts."""
from ..base.options cimport SKLEARN
from .classes cimport cost_of_classes
from .dataset cimport GINI
from .sklearn_formulas cimport sklearn_gini, sklearn_impurity, sklearn_proxy

# Below this weight, every product in a fraction fits 64 bits.
cdef double MOST_FRACTION_WEIGHT = 2.0 ** 32
# The relative error of `cost_of_classes`, for each class. See "Ties" in docs/algorithm.md.
cdef double COST_ROUNDING = 2.0 ** -51


cdef inline bint uses_fractions(NodeStats stats) noexcept nogil:
    return (
        stats.data.options.tie_rule != SKLEARN and stats.data.impurity == GINI
        and stats.weight < MOST_FRACTION_WEIGHT
    )


cdef ExactScore score_squares(
    NodeStats stats, double left_weight, double left_squares, double right_squares
) noexcept nogil:
    """For Gini, each side's exact sum of squared class counts is enough."""
    cdef double right_weight = stats.weight - left_weight
    cdef ExactScore score = ExactScore(0, 0, 0, <uint64_t>left_weight * <uint64_t>right_weight)
    if uses_fractions(stats):
        add_fraction(&score, <uint64_t>left_squares, <uint64_t>left_weight)
        add_fraction(&score, <uint64_t>right_squares, <uint64_t>right_weight)
    else:
        score.rounded = sklearn_proxy(
            stats.data.options.fused_multiply_add,
            left_weight, sklearn_gini(left_squares, left_weight),
            right_weight, sklearn_gini(right_squares, right_weight),
        )
    return score


cdef ExactScore score_counts(
    NodeStats stats, double left_weight, const double* left, const double* right
) noexcept nogil:
    cdef double right_weight = stats.weight - left_weight
    cdef ExactScore score = ExactScore(0, 0, 0, <uint64_t>left_weight * <uint64_t>right_weight)
    cdef Py_ssize_t k
    if uses_fractions(stats):
        for k in range(stats.data.n_outputs):
            add_fraction(&score, sum_of_squares(stats, left, k), <uint64_t>left_weight)
            add_fraction(&score, sum_of_squares(stats, right, k), <uint64_t>right_weight)
    elif stats.data.options.tie_rule == SKLEARN:
        score.rounded = sklearn_proxy(
            stats.data.options.fused_multiply_add,
            left_weight, sklearn_impurity(stats, left, left_weight),
            right_weight, sklearn_impurity(stats, right, right_weight),
        )
    else:
        score.rounded = -cost_of_classes(stats, left, left_weight)
        score.rounded -= cost_of_classes(stats, right, right_weight)
    return score


cdef uint64_t sum_of_squares(NodeStats stats, const double* counts, Py_ssize_t k) noexcept nogil:
    cdef uint64_t squares = 0
    cdef Py_ssize_t i
    for i in range(stats.output_starts[k], stats.output_starts[k + 1]):
        squares += <uint64_t>counts[i] * <uint64_t>counts[i]
    return squares


cdef inline void add_fraction(ExactScore* score, uint64_t squares, uint64_t weight) noexcept nogil:
    """Add squares / weight. The weight is one of the two factors of the score's denominator."""
    cdef uint64_t part = squares % weight * (score.denominator // weight)
    score.whole += squares // weight
    score.numerator += part
    if score.numerator >= score.denominator:
        score.numerator -= score.denominator
        score.whole += 1


cdef int compare(NodeStats stats, ExactScore first, ExactScore second) noexcept nogil:
    """1 if the first split is better, -1 if it is worse, and 0 for a tie."""
    cdef double margin = 0
    if uses_fractions(stats):
        # Comparing continued fractions needs no 128-bit product.
        while first.whole == second.whole:
            if first.numerator == 0 or second.numerator == 0:
                return (first.numerator > 0) - (second.numerator > 0)
            first, second = reciprocal(second), reciprocal(first)
        return 1 if first.whole > second.whole else -1
    if stats.data.options.tie_rule != SKLEARN:
        margin = stats.cost * (64 + stats.n_classes) * COST_ROUNDING
    return (first.rounded > second.rounded + margin) - (first.rounded < second.rounded - margin)


cdef inline ExactScore reciprocal(ExactScore fraction) noexcept nogil:
    """The reciprocal of the fractional part."""
    cdef uint64_t numerator = fraction.numerator, denominator = fraction.denominator
    return ExactScore(0, denominator // numerator, denominator % numerator, numerator)
