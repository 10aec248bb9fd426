# The accumulator for absolute error: a weighted median that follows rows as they are added.
#
# Rows have fixed places in the order of their targets. Totals over aligned blocks of 1, 8, 64...
# places let the median step over any stretch in O(log n), and its usual step is one place.
from libc.math cimport INFINITY, nextafter
from libc.stdint cimport uint32_t

cdef enum:
    BLOCK_BITS = 3
    MOST_LEVELS = 11

cdef struct Mass:
    double weight
    double moment  # The sum of weight * target.

cdef struct Median:
    const double* targets  # They ascend.
    const uint32_t* places  # By position in the node.
    Mass* levels[<int>MOST_LEVELS]
    int n_levels
    Py_ssize_t n
    Py_ssize_t place
    Mass below  # The total of the places before `place`.
    Mass total


cdef inline Py_ssize_t most_masses(Py_ssize_t n) noexcept nogil:
    return n + n // ((1 << BLOCK_BITS) - 1) + MOST_LEVELS


cdef inline Py_ssize_t lay_out_levels(Median* median, Py_ssize_t n, Mass* start) noexcept nogil:
    """Make an empty median over `n` places; return how many zeroed masses it takes up."""
    cdef Py_ssize_t size = 0, n_blocks = n
    median.n = n
    median.n_levels = 0
    median.place = n // 2
    median.below = median.total = Mass(0, 0)
    while median.n_levels == 0 or n_blocks > 2:
        median.levels[median.n_levels] = start + size
        median.n_levels += 1
        size += n_blocks
        n_blocks = ((n_blocks - 1) >> BLOCK_BITS) + 1
    return size


cdef inline void add_to_median(Median* median, Py_ssize_t position, double weight) noexcept nogil:
    cdef Py_ssize_t place = median.places[position]
    cdef double moment = weight * median.targets[place], is_below = place < median.place
    cdef Mass* block
    cdef int level
    median.total.weight += weight
    median.total.moment += moment
    median.below.weight += is_below * weight
    median.below.moment += is_below * moment
    for level in range(median.n_levels):
        block = median.levels[level] + place
        block.weight += weight
        block.moment += moment
        place >>= BLOCK_BITS


cdef inline bint starts_block(const Median* median, Py_ssize_t place, int level) noexcept nogil:
    return level < median.n_levels and place & ((<Py_ssize_t>1 << BLOCK_BITS * level) - 1) == 0


cdef inline double seek(Median* median, double weight) noexcept nogil:
    """Move to the first place at which the running weight reaches `weight`; return its target."""
    cdef Py_ssize_t place = median.place, index
    cdef Mass below = median.below
    cdef const Mass* block
    cdef int level
    while place > 0 and below.weight >= weight:
        level = 0
        while starts_block(median, place, level + 1):
            index = (place >> BLOCK_BITS * (level + 1)) - 1
            if below.weight - median.levels[level + 1][index].weight < weight:
                break
            level += 1
        place -= <Py_ssize_t>1 << BLOCK_BITS * level
        block = median.levels[level] + (place >> BLOCK_BITS * level)
        below = Mass(below.weight - block.weight, below.moment - block.moment)
    while place + 1 < median.n and below.weight + median.levels[0][place].weight < weight:
        level = 0
        while starts_block(median, place, level + 1):
            index = place >> BLOCK_BITS * (level + 1)
            if (
                (index + 1) << BLOCK_BITS * (level + 1) >= median.n
                or below.weight + median.levels[level + 1][index].weight >= weight
            ):
                break
            level += 1
        block = median.levels[level] + (place >> BLOCK_BITS * level)
        below = Mass(below.weight + block.weight, below.moment + block.moment)
        place += <Py_ssize_t>1 << BLOCK_BITS * level
    median.place = place
    median.below = below
    return median.targets[place]


cdef inline double absolute_error(Median* median) noexcept nogil:
    cdef double middle = seek(median, median.total.weight / 2)
    return max(
        median.total.moment - 2 * median.below.moment
        - middle * (median.total.weight - 2 * median.below.weight),
        0.0,
    )


cdef inline double median_value(Median* median) noexcept nogil:
    """Halfway between the lower and the upper median."""
    cdef double half = median.total.weight / 2
    cdef double upper = seek(median, nextafter(half, INFINITY))
    return seek(median, half) / 2 + upper / 2
