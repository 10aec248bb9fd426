"""Compare near-tied classification cuts from their exact class counts."""
from libc.stdint cimport uint64_t

from .classes cimport cost_of_classes
from ..base.types cimport GINI, SKLEARN
from .sklearn_formulas cimport sklearn_merit


cdef inline bint has_fractions(State s) noexcept nogil:
    # The limit keeps every product below within 64 bits.
    return s.criterion == GINI and s.tie_rule != SKLEARN and s.weight < 2.0 ** 32


cdef void assess(State s, const double* left, double left_weight, Verdict* verdict) noexcept nogil:
    cdef double* right = s.class_scratch + 3 * s.class_capacity
    cdef Py_ssize_t i
    for i in range(s.n_classes):
        right[i] = s.class_weights[i] - left[i]
    if s.tie_rule == SKLEARN:
        verdict.merit = sklearn_merit(s, left, right, left_weight)
    elif has_fractions(s):
        verdict.whole = verdict.numerator = 0
        verdict.denominator = <uint64_t>left_weight * <uint64_t>(s.weight - left_weight)
        add_purity(s, verdict, left, <uint64_t>left_weight)
        add_purity(s, verdict, right, <uint64_t>(s.weight - left_weight))
    else:
        verdict.merit = -(
            cost_of_classes(s, left, left_weight)
            + cost_of_classes(s, right, s.weight - left_weight)
        )


cdef void add_purity(
    State s, Verdict* verdict, const double* counts, uint64_t weight
) noexcept nogil:
    """Add sum(count ** 2) / weight to a mixed fraction."""
    cdef uint64_t squares, other_weight = <uint64_t>s.weight - weight
    cdef Py_ssize_t i, k
    for k in range(s.n_outputs):
        squares = 0
        for i in range(s.output_starts[k], s.output_starts[k + 1]):
            squares += <uint64_t>counts[i] * <uint64_t>counts[i]
        verdict.whole += squares // weight
        verdict.numerator += squares % weight * other_weight
        if verdict.numerator >= verdict.denominator:
            verdict.numerator -= verdict.denominator
            verdict.whole += 1


cdef int compare(State s, const Verdict* first, const Verdict* second) noexcept nogil:
    """1 if the first cut is better, -1 if it is worse, 0 for a tie."""
    cdef double rounding = 0 if s.tie_rule == SKLEARN else s.cost * (64 + s.n_classes) * 2.0 ** -51
    if not has_fractions(s):
        return (first.merit > second.merit + rounding) - (first.merit < second.merit - rounding)
    return compare_fractions(first[0], second[0])


cdef int compare_fractions(Verdict first, Verdict second) noexcept nogil:
    """By their continued fractions, which needs no 128-bit product."""
    while first.whole == second.whole:
        if first.numerator == 0 or second.numerator == 0:
            return (first.numerator > 0) - (second.numerator > 0)
        first, second = reciprocal(second), reciprocal(first)
    return 1 if first.whole > second.whole else -1


cdef inline Verdict reciprocal(Verdict fraction) noexcept nogil:
    return Verdict(
        0,
        fraction.denominator // fraction.numerator,
        fraction.denominator % fraction.numerator,
        fraction.numerator,
    )
