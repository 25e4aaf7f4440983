"""Integer codes for the kernels' options and results. This module imports nothing, so it is fast to import."""

# Column types. Every code from CATEGORY up is categorical.
NUMBER = 0
DATE = 1
CATEGORY = 2
ORDERED_CATEGORY = 3

# Impurity measures.
ENTROPY = 0
GINI = 1
VARIANCE = 2
MISCLASSIFICATION = 3

# Policies for rows with a missing value.
MISSING_SEPARATE_BRANCH = 0  # a branch of their own
MISSING_FRACTIONAL = 1  # a fraction goes to every branch
MISSING_BEST_BRANCH = 2  # the branch that scores best

# Split types.
LEAF = 0
THRESHOLD = 1
PRESENCE = 2  # present against missing
MULTIWAY = 3  # a branch per category
GROUPS = 4  # two or more groups of categories
INTERVALS = 5  # only in a node record: a THRESHOLD split with several thresholds, which are in a threshold table

# Sentinel branch indices.
NO_BRANCH = -1  # the row stops at this node, which makes the prediction
ALL_BRANCHES = -2  # the row is divided among all the children

# Stop reasons: why a node is a leaf.
NOT_STOPPED = -1
PURE = 0
NO_SPLIT = 1
MIN_SPLIT_LIMIT = 2
DEPTH_LIMIT = 3
MIN_GAIN_LIMIT = 4
LEAF_LIMIT = 5
COLLAPSED = 6
PESSIMISTIC = 7
COST_COMPLEXITY = 8
REDUCED_ERROR = 9
PRUNED_TO_SIZE = 10
MANUAL_LEAF = 11
PENDING_MANUAL_SPLIT = 12
NOT_SIGNIFICANT = 13
IMPORTED_LEAF = 14  # another program made it one, for a reason that its model does not record

# Split sources. Pruning and limits remove only AUTOMATIC splits.
AUTOMATIC = 0
MANUAL = 1
MANUAL_ANCESTOR = 2

# The status of an attribute's candidate after the search.
NOT_TRIED = 0
UNUSABLE = 1
USABLE = 2
BELOW_AVERAGE = 3

WEIGHT_TOLERANCE = 1e-6  # sums of fractional weights this close count as equal
