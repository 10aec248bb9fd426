"""Feeds for categorical columns: the node's categories, in the order of their mean targets."""
from libc.stdint cimport uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from ...ranking.column cimport Column, rank_at, value_of
from ...base.types cimport PAIR, make_key, vectorised
from .sorted cimport make_feed, row_feed
from ...base.memory cimport reserve
from ...base.sorting cimport sort_keys
from ...base.state cimport (
    CATEGORIES, EXCEPTIONS, FEED_ITEMS, FEED_ROWS, ITEMS, PRESENT, centred, count_work, labels_of,
    reserve_keys, uncentred, weight_of,
)

cdef enum:
    FEW = 256


cdef inline Category** present_categories(State s) noexcept nogil:
    return <Category**>s.scratch[<int>PRESENT].data


cdef int by_mean(const void* first, const void* second) noexcept nogil:
    cdef const Category* a = (<Category**>first)[0]
    cdef const Category* b = (<Category**>second)[0]
    return (a.mean > b.mean) - (a.mean < b.mean) or (a > b) - (a < b)


cdef vectorised sort_by_mean(Category** present, Py_ssize_t n) noexcept nogil:
    """In the order of `by_mean`. For a few, counting the smaller ones in vectors is faster."""
    cdef Category* unsorted[FEW]
    cdef double means[FEW]
    cdef Py_ssize_t i, j, place
    if n > FEW:
        qsort(present, n, sizeof(Category*), by_mean)
        return
    for i in range(n):
        unsorted[i], means[i] = present[i], present[i].mean
    for i in range(n):
        place = 0
        for j in range(n):
            place += (means[j] < means[i]) | (means[j] == means[i]) & (unsorted[j] < unsorted[i])
        present[place] = unsorted[i]


cdef bint equate_close_means(Category** ordered, Py_ssize_t n, double rounding) noexcept nogil:
    """So that codes, not rounding, order equal means. No term is negative: errors are relative."""
    cdef bint changed = False
    cdef Py_ssize_t i
    for i in range(1, n):
        if 0 < ordered[i].mean - ordered[i - 1].mean <= rounding * ordered[i].mean:
            ordered[i].mean = ordered[i - 1].mean
            changed = True
    return changed


cdef Category* order_categories(State s, int32_t feature) except NULL nogil:
    """Return the totals by rank. Only those present are touched, however many the column has."""
    cdef const Column* column = s.data.columns + feature
    cdef bint is_new = s.scratch[<int>CATEGORIES].data == NULL
    cdef Category* categories = <Category*>reserve(
        &s.scratch[<int>CATEGORIES], s.most_categories * sizeof(Category)
    )
    cdef Category** present = <Category**>reserve(
        &s.scratch[<int>PRESENT], (s.most_categories + 1) * sizeof(Category*)
    )
    cdef const Item* items = <const Item*>s.scratch[<int>ITEMS].data
    cdef Category* category
    cdef Py_ssize_t i, row, n_present = 0
    if is_new:
        memset(categories, 0, s.most_categories * sizeof(Category))
    for i in range(s.n_present):
        memset(present[i], 0, sizeof(Category))
    for i in range(s.n):
        row = s.node_rows[i]
        present[n_present] = category = categories + rank_at(column, row)
        n_present += category.n_rows == 0
        category.n_rows += 1
        category.weight += weight_of(s, row)
        category.mean += weight_of(s, row) * (
            labels_of(s, 0)[row] if s.classifies
            else centred(s.data.targets[row], s.outputs[0].lowest, s.y_scale)
        )
        if s.frame.accumulator == PAIR:
            category.item.weight += items[i].weight
            category.item.amount += items[i].amount
    s.n_present = n_present
    for i in range(n_present):
        present[i].mean /= present[i].weight
    if column.has_missing and categories[0].n_rows:
        categories[0].mean = -1
    sort_by_mean(present, n_present)
    if not s.judged and equate_close_means(present, n_present, 2.0 ** -42 + s.n * 2.0 ** -52):
        sort_by_mean(present, n_present)
    for i in range(n_present):
        present[i].place = i + (present[0].mean >= 0)
    count_work(s, 4 * s.n)
    return categories


cdef int category_feed(State s, int32_t feature, Feed* feed) except -1 nogil:
    cdef const Category* categories = order_categories(s, feature)
    cdef Category** present = present_categories(s)
    cdef uint64_t* keys = reserve_keys(s, 2 * s.n)
    cdef Item* items
    cdef int64_t* n_rows
    cdef Py_ssize_t i, rank
    if s.frame.accumulator == PAIR:
        items = <Item*>reserve(&s.scratch[<int>FEED_ITEMS], s.n_present * sizeof(Item))
        n_rows = <int64_t*>reserve(&s.scratch[<int>FEED_ROWS], (s.n_present + 1) * 8)
        n_rows[0] = 0
        for i in range(s.n_present):
            keys[i] = make_key(present[i].place, i)
            items[i] = present[i].item
            n_rows[i + 1] = n_rows[i] + present[i].n_rows
        feed[0] = make_feed(s, feature, s.lists_end, s.n_present, items)
        feed.n_rows = n_rows
    else:
        for i in range(s.n):
            rank = rank_at(s.data.columns + feature, s.node_rows[i])
            keys[i] = make_key(categories[rank].place, i)
        sort_keys(keys, keys + s.n, s.n)
        feed[0] = row_feed(s, feature, s.lists_end, False)
    feed.true_ranks = False
    return 0


cdef int list_exceptions(State s, const Cut* cut, Py_ssize_t node_id) except -1 nogil:
    """Note the categories that do not go where missing values go, as node_id << 32 | code.

    The categories must still be in the order of the cut's column.
    """
    cdef const Column* column = s.data.columns + cut.feature
    cdef const Category* categories = <const Category*>s.scratch[<int>CATEGORIES].data
    cdef Category** present = present_categories(s)
    cdef const Category* last_left = present[cut.lower - present[0].place]
    cdef uint64_t* exceptions = <uint64_t*>reserve(
        &s.scratch[<int>EXCEPTIONS], (s.n_exceptions + column.n_ranks) * 8
    )
    cdef double last_mean = last_left.mean
    cdef Py_ssize_t i, rank
    cdef bint goes_left
    if not s.classifies:
        last_mean = uncentred(last_mean, s.outputs[0].lowest, s.y_scale)
    for i in range(column.n_ranks if s.places_absent else s.n_present):
        rank = i if s.places_absent else present[i] - categories
        if categories[rank].n_rows:
            goes_left = categories[rank].place <= cut.lower
        else:
            # scikit-learn gives a category that is absent from the node a mean of zero.
            goes_left = last_mean > 0 or last_mean == 0 and categories + rank < last_left
        if rank >= column.has_missing and goes_left != cut.missing_left:
            exceptions[s.n_exceptions] = make_key(node_id, <uint64_t>value_of(column, rank))
            s.n_exceptions += 1
    return 0
