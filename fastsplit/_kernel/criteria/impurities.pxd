# The arithmetic of the criteria, as the accumulators that the sweep is compiled for.
#
# Gini is the squared error of each class's 0/1 indicator, and entropy is its Poisson deviance,
# so two formulas serve four criteria. Logarithms are natural until an impurity is reported.
#
#   Pair     one output: a mean, or two classes    integers; right = total - left
#   Counts   any classes, whole weights            exact counts; right = total - left
#   Shares   any classes, fractional weights       \  floats, where total - left would cancel:
#   Means    several outputs, or extreme weights    > these only add, and the right sides
#   Medians  absolute error (medians.pxd)          /  come from a pass of their own
from libc.math cimport INFINITY, fabs, log, log1p
from libc.stdint cimport int32_t, int64_t

from ..base.types cimport ENTROPY, Item
from ..base.state cimport State, uncentred

cdef struct Pair:
    int64_t weight
    int64_t amount

cdef struct Counts:
    double weight
    int64_t* left  # by class; a load waits less for an integer store than for a float one
    double left_terms  # sum of `count_term` over classes
    double right_terms

# The same, compiled apart for the usual case: Gini and one output.
cdef struct GiniCounts:
    double weight
    int64_t* left
    double left_terms
    double right_terms

ctypedef fused counts_t:
    Counts
    GiniCounts

cdef struct Shares:
    double weight
    double* by_class
    double* terms  # by class
    double* others  # by output: the weight outside the node's heaviest class
    const int32_t* heaviest  # by output
    double other_terms

cdef struct Means:
    double weight
    double* means  # by output
    double cost

# What the sweep needs to know of one side of a cut.
cdef struct Side:
    double cost
    double weight
    double value


cdef inline double divergence(double expected, double excess) noexcept nogil:
    """s * log(s / expected) - excess, where s = expected + excess, to full precision."""
    cdef double t, u
    if excess == 0:
        return 0
    t = excess / expected
    if fabs(t) < 0.2:
        # log(1 + t) = 2 * atanh(u), with the leading terms cancelled by hand.
        u = t / (2 + t)
        t = u * u
        return excess * u + 2 * (expected + excess) * u * t * (
            1 / 3. + t * (1 / 5. + t * (1 / 7. + t * (1 / 9. + t * (
                1 / 11. + t * (1 / 13. + t * (1 / 15.))))))
        )
    if t <= -1:
        return expected
    if t > 1e300:
        return excess * (log(excess) - log(max(expected, 5e-324)) - 1)
    return (expected + excess) * log(1 + t) - excess


cdef inline double mean_gain(
    bint logarithmic, double mean, double left_weight, double right_weight, double excess
) noexcept nogil:
    """Gain of a cut whose left side holds `excess` more than its weight's share of one target."""
    if logarithmic:
        return divergence(left_weight * mean, excess) + divergence(right_weight * mean, -excess)
    return excess * excess * (left_weight + right_weight) / (left_weight * right_weight)


cdef inline double pair_gain(
    State s, double left_weight, double right_weight, double excess
) noexcept nogil:
    cdef double mean = s.mean_origin + s.mean
    cdef double gain = mean_gain(s.logarithmic, mean, left_weight, right_weight, excess)
    if s.criterion == ENTROPY:
        gain += mean_gain(True, s.reach_up, left_weight, right_weight, -excess)
    return gain


cdef inline double pair_value(State s, int64_t weight, int64_t amount) noexcept nogil:
    """A side's mean target, or the share of its first class."""
    if s.classifies:
        return <double>(amount if s.frame.counted_label == 0 else weight - amount) / weight
    return uncentred(
        amount / s.frame.amount_scale / (weight / s.frame.weight_scale), s.frame.centre, s.y_scale
    )


cdef inline double count_term(State s, double count) noexcept nogil:
    if not s.logarithmic:
        return count * count
    if count < s.entropy_table_size:
        return s.entropy_table[<Py_ssize_t>count]
    return count * log(count) if count > 0 else 0


cdef inline double counts_merit(State s, double terms, double weight) noexcept nogil:
    """Minus the cost of one side, but for a term that is the same for every cut."""
    if s.logarithmic:
        return terms - s.n_outputs * count_term(s, weight)
    return terms / weight


cdef inline void add_count(State s, counts_t* counts, const Item* item) noexcept nogil:
    cdef double weight = item.weight, left = counts.left[item.amount]
    cdef double right = s.class_weights[item.amount] - left
    counts.left[item.amount] += item.weight
    if counts_t is Counts and s.logarithmic:
        counts.left_terms += count_term(s, left + weight) - count_term(s, left)
        counts.right_terms += count_term(s, right - weight) - count_term(s, right)
    else:
        counts.left_terms += weight * (2 * left + weight)
        counts.right_terms -= weight * (2 * right - weight)


cdef inline double class_cost(
    bint logarithmic, double heaviest, double others, double log_weight
) noexcept nogil:
    """One output's cost, but for the terms of the lighter classes. Nothing here cancels."""
    cdef double weight = heaviest + others
    if others == 0:
        return 0
    if not logarithmic:
        return others * ((weight + heaviest) / weight)
    return others * log_weight + (heaviest * log1p(others / heaviest) if heaviest > 0 else 0)


cdef inline void add_share(
    State s, Shares* shares, Py_ssize_t output, Py_ssize_t index, double weight
) noexcept nogil:
    cdef double term, total = shares.by_class[index] + weight
    shares.by_class[index] = total
    if index != shares.heaviest[output]:
        term = total * (log(total / s.weight) if s.logarithmic else total)
        shares.others[output] += weight
        shares.other_terms += term - shares.terms[index]
        shares.terms[index] = term


cdef inline double shares_cost(State s, const Shares* shares) noexcept nogil:
    cdef double log_weight = log(shares.weight / s.weight) if s.logarithmic else 0
    cdef double cost = -shares.other_terms / (1 if s.logarithmic else shares.weight)
    cdef Py_ssize_t k
    for k in range(s.n_outputs):
        cost += class_cost(
            s.logarithmic, shares.by_class[shares.heaviest[k]], shares.others[k], log_weight
        )
    return max(cost, 0.0)


cdef inline void add_means(
    State s, Means* side, const double* targets, double weight
) noexcept nogil:
    """Merging a row into a side costs what cutting it off again would gain."""
    cdef double total = side.weight + weight
    cdef double old_share = side.weight / total, new_share = weight / total
    # Move from the heavier of the two, so that rounding scales with the lighter.
    cdef const double* heavier = <const double*>side.means if new_share < 0.5 else targets
    cdef double share = new_share if new_share < 0.5 else -old_share
    cdef double* means = side.means
    cdef double step, mean, pull = weight * old_share, cost = 0, other_cost = 0
    cdef Py_ssize_t k
    if s.logarithmic:
        for k in range(s.n_outputs):
            step = targets[k] - means[k]
            means[k] = heavier[k] + step * share
            mean = s.outputs[k].origin * s.y_scale + means[k]
            side.cost += mean_gain(True, mean, weight, side.weight, step * pull)
    else:
        for k in range(s.n_outputs):
            step = targets[k] - means[k]
            means[k] = heavier[k] + step * share
            cost, other_cost = other_cost, cost + step * pull * step  # two sums overlap
        side.cost += cost + other_cost
    side.weight = total


cdef inline double means_cost(State s, const Means* side) noexcept nogil:
    cdef Py_ssize_t k
    if s.logarithmic:
        for k in range(s.n_outputs):
            if side.means[k] == 0 and s.outputs[k].origin == 0:
                return INFINITY  # Poisson forbids an all-zero side
    return side.cost
