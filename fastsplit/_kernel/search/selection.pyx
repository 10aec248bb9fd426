"""Apply the tie rule."""
cimport cython

from ..base.blocks cimport allocate
from ..base.options cimport SKLEARN
from ..base.threads cimport count_work
from ..criteria.criterion cimport has_exact_squares
from ..criteria.encoding cimport COUNTS, SUMS
from ..criteria.exact cimport compare, score_counts, score_squares
from .candidates cimport tie_order


@cython.final
@cython.auto_pickle(False)
cdef class Selection:
    def __cinit__(self, Criterion criterion not None, Candidates candidates not None):
        self.criterion, self.candidates = criterion, candidates
        cdef Py_ssize_t n_classes = criterion.data.n_outputs * criterion.data.n_labels
        self.side_counts = <double*>allocate(criterion.data.arena, 2 * n_classes, sizeof(double))


cdef int break_tie(Selection selection, const Split* split) except -1 nogil:
    """Keep the split if it beats the best so far."""
    cdef const Split* best = selection.best
    cdef int standing = best.gain == -INFINITY
    cdef ExactScore score = selection.best_score
    if selection.criterion.has_exact_counts:
        score_exactly(selection, selection.criterion.stats, split, &score)
        standing = standing or compare(selection.criterion.stats, score, selection.best_score)
    if standing == 0:
        standing = (
            tie_order(selection.candidates, split.feature, split.lower, split.missing_left)
            < tie_order(selection.candidates, best.feature, best.lower, best.missing_left)
        )
    if standing > 0:
        selection.best[0], selection.best_score = split[0], score
    return 0


cdef bint can_score_exactly(Criterion criterion) noexcept nogil:
    """Whether `break_tie` needs only the `Split`, and not the class counts of a running sweep."""
    return criterion.encoding.accumulator == SUMS or (
        criterion.encoding.accumulator == COUNTS
        and (criterion.data.n_outputs == 1 or criterion.data.options.tie_rule != SKLEARN)
        and has_exact_squares(criterion) and criterion.stats.weight < 2.0 ** 32
    )


cdef int score_exactly(
    Selection selection, NodeStats stats, const Split* split, ExactScore* score
) except -1 nogil:
    cdef double* left = selection.side_counts
    cdef double* right = left + stats.n_classes
    cdef Py_ssize_t k
    if selection.criterion.encoding.accumulator == SUMS:
        k = stats.index_of_class[selection.criterion.encoding.counted_label]
        left[k], left[1 - k] = split.left.amount, split.left.weight - split.left.amount
    elif can_score_exactly(selection.criterion):
        score[0] = score_squares(stats, split.left.weight, split.left_terms, split.right_terms)
        return 0
    else:
        for k in range(stats.n_classes):
            left[k] = selection.criterion.left_counts[k]
    for k in range(stats.n_classes):
        right[k] = stats.class_weights[k] - left[k]
    score[0] = score_counts(stats, split.left.weight, left, right)
    return count_work(stats.data.threads, stats.n_classes)
