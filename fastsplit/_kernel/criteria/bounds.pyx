"""Prove that a bucket holds no cut that reaches the floor, from its totals alone.

A cut's gain grows with the left side's excess (its total, less its weight's share of the node's
total) and shrinks with each side's weight. Inside a bucket the excess rises at most by what all
rows above the mean add, and falls at most by what all rows below it take away.
"""
from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memset

from ..base.types cimport PAIR, Item
from .impurities cimport mean_gain, pair_gain
from ..base.memory cimport reserve
from ..base.state cimport LANES

cdef double MARGIN = 1 + 2.0 ** -20

# The least weight that a cut inside one bucket leaves on each side.
cdef struct Reach:
    double left
    double right


cdef int mark_alive(State s, const Grid* grid, bint has_missing, uint8_t* alive) except -1 nogil:
    """Flag the buckets that need sweeping, and return whether there are any.

    Bucket 0 holds one rank and is never flagged. With `alive` NULL, stop at the first.
    """
    cdef int64_t missing = 0
    cdef int found = 0, first_goes_left
    cdef Py_ssize_t k
    if alive != NULL:
        memset(alive, 0, grid.n_buckets)
    for k in range(grid.n_cells):
        missing += has_missing * grid.cells[k].weight
    for first_goes_left in range(missing == 0, 2):
        if s.frame.accumulator == PAIR:
            found |= mark_pairs(s, grid, first_goes_left, alive)
        else:
            found |= mark_counts(s, grid, first_goes_left, alive)
    return found


cdef inline Reach tighten(
    Reach reach, double excess, double reach_left, double reach_right
) noexcept nogil:
    """A side needs weight to hold an excess, as no row is further from the mean than its reach."""
    return Reach(max(reach.left, excess / reach_left), max(reach.right, excess / reach_right))


cdef int mark_pairs(
    State s, const Grid* grid, bint first_goes_left, uint8_t* alive
) noexcept nogil:
    cdef const Item* cells = grid.cells
    cdef Item total = s.total
    cdef int64_t weight = 0, amount = 0, next_weight, next_amount
    cdef double mean = s.mean, floor = max(s.floor, 0.0) / MARGIN
    cdef double quick_floor = floor * s.pair_factor
    # What rows above the mean add, at most, per unit of the bucket's positive amounts and weight.
    cdef double rise_per_amount = s.reach_up / (s.reach_up + mean) if mean > 0 else 1
    cdef double rise_per_weight = max(-mean, 0.0)
    cdef double rounding = 2.0 ** -48 * fabs(<double>total.amount) + (0 if s.judged else 4.0 * s.n)
    cdef double excess, next_excess, rise, high, low, extreme, ceiling
    cdef double left, right, next_left, next_right
    cdef Reach reach
    cdef Py_ssize_t b, n_cells = grid.n_cells
    cdef int found = 0
    if first_goes_left:
        weight, amount = cells[0].weight + cells[1].weight, cells[0].amount + cells[1].amount
    next_left, next_right = weight, total.weight - weight
    next_excess = amount - mean * next_left
    for b in range(1, grid.n_buckets):
        cells += n_cells
        left, right, excess = next_left, next_right, next_excess
        next_weight = weight + cells[0].weight + cells[1].weight
        next_amount = amount + cells[0].amount + cells[1].amount
        next_left, next_right = next_weight, total.weight - next_weight
        next_excess = next_amount - mean * next_left
        rise = cells[1].amount * rise_per_amount + (next_left - left) * rise_per_weight + rounding
        high, low = excess + rise, rise - next_excess
        extreme = max(high, low)
        if (
            (extreme * extreme >= quick_floor * min(left * right, next_left * next_right))
            & (next_weight > weight)
        ):
            ceiling = 0
            if high > 0:
                reach = tighten(Reach(left, next_right), high, s.reach_up, s.reach_down)
                ceiling = pair_gain(s, reach.left, reach.right, high)
            if low > 0:
                reach = tighten(Reach(left, next_right), low, s.reach_down, s.reach_up)
                ceiling = max(ceiling, pair_gain(s, reach.left, reach.right, -low))
            if not ceiling < floor:
                if alive == NULL:
                    return 1
                alive[b] = found = 1
        weight, amount = next_weight, next_amount
    return found


cdef int mark_counts(
    State s, const Grid* grid, bint first_goes_left, uint8_t* alive
) except -1 nogil:
    """Each class is a 0/1 target of its own, and their gains add up."""
    cdef Py_ssize_t b, k, n = s.n_classes
    cdef double* means = <double*>reserve(&s.scratch[<int>LANES], 5 * n * sizeof(double))
    cdef double* emphases = means + n  # a logarithmic gain is at most the squared one times this
    cdef double* before = emphases + n
    cdef double* highs = before + n
    cdef double* lows = highs + n
    cdef const Item* cells = grid.cells
    cdef double floor = max(s.floor, 0.0) / MARGIN, rounding = 2.0 ** -48 * s.weight
    cdef double left = 0, next_left, squares, count, rise, extreme, ceiling
    cdef int64_t inside
    cdef int found = 0
    for k in range(n):
        means[k] = s.class_weights[k] / s.weight
        emphases[k] = 1 / means[k] if s.logarithmic else 1
        before[k] = cells[k].weight * first_goes_left
        left += before[k]
    for b in range(1, grid.n_buckets):
        cells += grid.n_cells
        inside = 0
        for k in range(n):
            inside += cells[k].weight
        if inside == 0:
            continue
        next_left = left + inside
        squares = 0
        for k in range(n):
            count = cells[k].weight
            rise = count * (1 - means[k]) + rounding
            highs[k] = before[k] - means[k] * left + rise
            before[k] += count
            lows[k] = rise - (before[k] - means[k] * next_left)
            extreme = max(highs[k], lows[k])
            squares += emphases[k] * extreme * extreme
        if squares * s.weight >= floor * min(
            left * (s.weight - left), next_left * (s.weight - next_left)
        ):
            ceiling = 0
            for k in range(n):
                ceiling += class_ceiling(
                    s, Reach(left, s.weight - next_left), means[k], highs[k], lows[k]
                )
            if not ceiling < floor:
                if alive == NULL:
                    return 1
                alive[b] = found = 1
        left = next_left
    return found


cdef inline double class_ceiling(
    State s, Reach least, double mean, double high, double low
) noexcept nogil:
    cdef double ceiling = 0
    cdef Reach reach
    if high > 0:
        reach = tighten(least, high, 1 - mean, mean)
        ceiling = mean_gain(s.logarithmic, mean, reach.left, reach.right, high)
    if low > 0:
        reach = tighten(least, low, mean, 1 - mean)
        ceiling = max(ceiling, mean_gain(s.logarithmic, mean, reach.left, reach.right, -low))
    return ceiling
