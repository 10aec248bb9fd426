"""The feed of a categorical feature: the node's categories, in the order of their mean targets."""
cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from ...base.blocks cimport allocate
from ...base.keys cimport make_key, position_of
from ...base.memory cimport reserve
from ...base.platform cimport vectorised
from ...base.sorting cimport sort_keys
from ...base.threads cimport count_work
from ...criteria.criterion cimport reserve_items
from ...criteria.dataset cimport weight_of
from ...criteria.encoding cimport SUMS
from ...criteria.stats cimport centred, uncentred
from ...ranking.feature cimport Feature, rank_at, value_of
from ..feed cimport append_total, feed_rows, finish_feed, reserve_keys, start_feed

cdef enum:
    FEW = 256


@cython.final
@cython.auto_pickle(False)
cdef class Categories:
    def __cinit__(self, Feed feed not None):
        self.feed, self.stats = feed, feed.criterion.stats
        cdef Py_ssize_t n = self.stats.data.most_categories
        if n:
            self.present = <Category**>allocate(self.stats.data.arena, n + 1, sizeof(Category*))
            self.by_rank = <Category*>allocate(self.stats.data.arena, n, sizeof(Category))
            memset(self.by_rank, 0, n * sizeof(Category))

    def __dealloc__(self):
        free(self.exceptions.data)
        free(self.keys.data)


cdef int sort_by_mean(Categories categories) except -1 nogil:
    """Equal means are in the order of their ranks. This is a radix sort, lowest word first."""
    cdef Category** present = categories.present
    cdef Py_ssize_t i, word, n = categories.n_present
    cdef uint64_t bits
    if n <= FEW:
        sort_few(present, n)
        return 0
    cdef uint64_t* keys = <uint64_t*>reserve(&categories.keys, 2 * n * sizeof(uint64_t))
    cdef Category** unsorted = <Category**>(keys + n)
    for word in range(3):
        for i in range(n):
            memcpy(&bits, &present[i].mean, 8)
            bits = 0 if present[i].mean < 0 else bits + 1  # Such bits order as the means do.
            bits = present[i] - categories.by_rank if word == 0 else bits >> 32 * (word - 1)
            keys[i] = make_key(<uint32_t>bits, i)
        count_work(categories.stats.data.threads, 16 * n)
        sort_keys(keys, keys + n, n)
        memcpy(unsorted, present, n * sizeof(Category*))
        for i in range(n):
            present[i] = unsorted[position_of(keys[i])]
        count_work(categories.stats.data.threads, 16 * n)
    return 0


cdef vectorised sort_few(Category** present, Py_ssize_t n) noexcept nogil:
    """A category's place is the number of those before it, which is counted in vectors."""
    cdef Category* unsorted[FEW]
    cdef double means[FEW]
    cdef Py_ssize_t i, j, place
    for i in range(n):
        unsorted[i], means[i] = present[i], present[i].mean
    for i in range(n):
        place = 0
        for j in range(n):
            place += (means[j] < means[i]) | (means[j] == means[i]) & (unsorted[j] < unsorted[i])
        present[place] = unsorted[i]


cdef bint equate_close_means(Category** ordered, Py_ssize_t n, double rounding) noexcept nogil:
    """Let codes, not rounding, order equal means. No term is negative, so errors are relative."""
    cdef bint changed = False
    cdef Py_ssize_t i
    for i in range(1, n):
        if 0 < ordered[i].mean - ordered[i - 1].mean <= rounding * ordered[i].mean:
            ordered[i].mean = ordered[i - 1].mean
            changed = True
    return changed


cdef int order_categories(Categories categories, int32_t feature) except -1 nogil:
    """Only the categories that are present are touched, however many the feature has."""
    cdef const Feature* column = categories.stats.data.features + feature
    cdef Category** present = categories.present
    cdef Py_ssize_t i, n, n_rows = categories.stats.n_rows
    for i in range(categories.n_present):
        memset(present[i], 0, sizeof(Category))
    categories.n_present = n = total_categories(categories, categories.stats, column)
    for i in range(n):
        present[i].mean /= present[i].weight
    if column.has_missing and categories.by_rank[0].n_rows:
        categories.by_rank[0].mean = -1
    sort_by_mean(categories)
    if not categories.feed.criterion.has_exact_counts:
        if equate_close_means(present, n, 2.0 ** -42 + n_rows * 2.0 ** -52):
            sort_by_mean(categories)
    for i in range(n):
        present[i].place = i + (present[0].mean >= 0)
    return count_work(categories.stats.data.threads, 16 * n)


cdef inline Py_ssize_t total_categories(
    Categories categories, NodeStats stats, const Feature* feature
) except -1 nogil:
    cdef Category* category
    cdef Py_ssize_t i, row, n_present = 0
    for i in range(stats.n_rows):
        row = stats.rows[i]
        categories.present[n_present] = category = categories.by_rank + rank_at(feature, row)
        n_present += category.n_rows == 0
        category.n_rows += 1
        count_work(stats.data.threads, 8)
        category.weight += weight_of(stats.data, row)
        category.mean += weight_of(stats.data, row) * (
            stats.data.labels[0][row] if stats.data.classifies
            else centred(stats.data.targets[row], stats.outputs[0].lowest, stats.y_scale)
        )
        if categories.feed.criterion.encoding.accumulator == SUMS:
            category.total.weight += categories.feed.criterion.items[i].weight
            category.total.amount += categories.feed.criterion.items[i].amount
    return n_present


cdef int category_feed(Categories categories, int32_t feature) except -1 nogil:
    cdef Category** present = categories.present
    cdef Py_ssize_t i, rank, n = categories.stats.n_rows
    cdef uint64_t* keys
    order_categories(categories, feature)
    if categories.feed.criterion.encoding.accumulator == SUMS:
        reserve_items(categories.feed.criterion, categories.n_present)
        start_feed(categories.feed, 0, categories.n_present)
        for i in range(categories.n_present):
            append_total(categories.feed, present[i].place, present[i].total, present[i].n_rows)
        finish_feed(categories.feed, feature)
    else:
        keys = reserve_keys(categories.feed, 2 * n)
        for i in range(n):
            rank = rank_at(categories.stats.data.features + feature, categories.stats.rows[i])
            keys[i] = make_key(categories.by_rank[rank].place, i)
        sort_keys(keys, keys + n, n)
        feed_rows(categories.feed, feature, categories.feed.n_reserved, n)
    categories.feed.has_true_ranks = False
    return 0


cdef int list_exceptions(
    Categories categories, const Split* split, Py_ssize_t node_id
) except -1 nogil:
    """Append the split's exceptions. The categories must still be in the order of its feature."""
    cdef const Feature* feature = categories.stats.data.features + split.feature
    cdef const Category* by_rank = categories.by_rank
    cdef const Category* last_left = categories.present[split.lower - categories.present[0].place]
    cdef uint64_t* exceptions = <uint64_t*>reserve(
        &categories.exceptions, (categories.n_exceptions + feature.n_ranks) * sizeof(uint64_t)
    )
    cdef double mean = last_left.mean
    cdef Py_ssize_t i, rank
    cdef bint goes_left, places_absent = categories.stats.data.options.places_absent_categories
    if not categories.stats.data.classifies:
        mean = uncentred(mean, categories.stats.outputs[0].lowest, categories.stats.y_scale)
    for i in range(feature.n_ranks if places_absent else categories.n_present):
        rank = i if places_absent else categories.present[i] - by_rank
        if by_rank[rank].n_rows:
            goes_left = by_rank[rank].place <= split.lower
        else:
            # scikit-learn gives a category that is absent from the node a mean of zero.
            goes_left = mean > 0 or mean == 0 and by_rank + rank < last_left
        if rank >= feature.has_missing and goes_left != split.missing_left:
            exceptions[categories.n_exceptions] = make_key(
                node_id, <uint64_t>value_of(feature, rank)
            )
            categories.n_exceptions += 1
    return 0
