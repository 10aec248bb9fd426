from libc.stdint cimport uint8_t

from ..base.options cimport AUTOMATIC, FeedKind
from ..criteria.criterion cimport Criterion
from ..criteria.dataset cimport Dataset
from ..criteria.stats cimport NodeStats
from .bitsets.search cimport BitSets
from .candidates cimport Candidates
from .entries cimport Entries
from .feature_bounds cimport FeatureBounds
from .feed cimport Feed
from .feeds.bins cimport Bins
from .feeds.categories cimport Categories
from .feeds.histogram cimport Histograms
from .feeds.prefilter cimport Prefilter
from .feeds.presorted cimport Presorted
from .node cimport Node, Split
from .selection cimport Selection


cdef class Splitter:
    cdef Dataset data
    cdef NodeStats stats
    cdef Criterion criterion
    cdef Entries entries
    cdef Candidates candidates
    cdef Feed feed
    cdef Selection selection

    # Each feed's workspace.
    cdef Presorted presorted
    cdef Histograms histograms
    cdef Bins bins
    cdef Prefilter prefilter
    cdef Categories categories
    cdef BitSets bit_sets
    cdef FeatureBounds feature_bounds

    cdef bint may_presort  # Only depth-first growth visits a subtree's nodes together.
    cdef FeedKind feed_kind  # Of the current node.
    cdef Split* best_splits  # By candidate.
    cdef uint8_t* has_open_bins  # By candidate.
    cdef readonly Py_ssize_t nodes_by_feed[<int>AUTOMATIC]  # For tests and benchmarks.


cdef int find_split(Splitter splitter, Node* node, Split* split) except -1 nogil
cdef int list_splits(Splitter splitter, Node* node) except -1 nogil
