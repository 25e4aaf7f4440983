"""Definitions of decision tree terms, and labels for the relations between nodes."""

from collections.abc import Iterable
from enum import Enum

from dtviewer.model.criteria import (
    ADJUSTED_SCORE,
    CONDITIONAL_IMPURITY,
    CRITERIA,
    LOGWORTH,
    SPLIT_INFO,
    TEST_DEGREES,
    TEST_STATISTIC,
)
from dtviewer.model.tree.tree import Tree

DEFINITIONS = {
    "Root": "The top node, where every row starts.",
    "Edge": "A line from a node to one of its children. Its label is the condition that leads to that child.",
    "Parent": "The node directly above another.",
    "Child": "A node directly below another.",
    "Siblings": "Nodes with the same parent.",
    "Leaf": "A node with no children. It gives the tree's prediction.",
    "Subtree": "A node together with everything below it.",
    "Classification tree": "A tree whose leaves predict a class.",
    "Regression tree": "A tree whose leaves predict a number: the mean of their rows.",
    "Entropy": "The impurity of the classes, in bits: 0 for a pure node, and 1 for two equally frequent classes.",
    "Information gain": "The node's entropy minus the weighted average entropy of its branches.",
    "Split information": "The entropy of the branch sizes. It is large when a split makes many small groups.",
    "Gain ratio": "Information gain divided by split information, to reduce the bias toward many-valued attributes.",
    "Gini index": "The probability that two rows drawn from a node, with replacement, differ in class.",
    "Misclassification error": "The proportion of a node's rows that are not in its majority class.",
    "Variance": "The mean squared deviation of a node's target values from their mean.",
    "Gini gain": "The node's Gini index minus the weighted average of its branches'.",
    "Error reduction": "The node's misclassification error minus the weighted average of its branches'.",
    "Weighted impurity": "The branches' mean impurity, weighted by their rows. For entropy, the conditional entropy.",
    "Variance reduction": "The node's variance minus the weighted average variance of its branches.",
    "Adjusted gain": "The gain minus a penalty for what the best of many candidate splits would gain by chance.",
    "ID3": "Splits on the highest information gain, with a branch for each value, until the leaves are pure.",
    "C4.5": "ID3's successor: gain ratio, fractional rows for missing values, and pessimistic pruning.",
    "CART": "Splits in two, by Gini or variance, then applies cost-complexity pruning.",
    "CHAID": "Merges each attribute's similar values, and splits on the groups that differ most significantly.",
    "ctree": "Selects the attribute by a test of independence, and then splits it in two.",
    "Test statistic": "χ² or F: how much more the target differs with the attribute than chance would make it.",
    "Degrees of freedom": "The number of independent comparisons in a test, which sets the scale of its statistic.",
    "Adjusted p-value": "The probability of so large a statistic by chance, allowing for the alternatives tried.",
    "Pre-pruning": "Stopping early: at a depth, a size, or when the gain is too small.",
    "Post-pruning": "Growing the full tree, then removing the subtrees that do not reduce the error enough.",
    "Cross-validation": "The rows are divided into folds, and each fold is predicted by a model trained on the others.",
    "Bagging": "Many trees, each trained on its own bootstrap sample, that vote or are averaged.",
    "Random forest": "Bagging in which each split may try only a random subset of the attributes.",
    "Boosting": "Small trees are added in rounds, and each corrects the errors of those before it.",
    "AdaBoost": "Boosting that raises the weights of the misclassified rows, and gives better trees larger votes.",
    "Gradient boosting": "Boosting that fits each tree to the residuals of the trees before it.",
    "Bootstrap sample": "As many rows as the table has, drawn from it with replacement.",
    "Overfitting": "Fitting the noise of the training rows, so that their error falls while that on new rows rises.",
    "Bias and variance": "Bias is the error of the average model. Variance is how much models differ between samples.",
    "Out-of-bag": "The rows outside a tree's bootstrap sample, which serve as its validation rows.",
    "Precision": "Of the rows predicted as a class, the proportion that have it.",
    "Lift": "A leaf's rate or mean, divided by that of the whole table.",
    "AUC": "The area under the ROC curve: the probability that a positive row is ranked above a negative row.",
    "Interval": "The 95% confidence interval, which contains the true value for 95% of such samples.",
    "Recall": "Of the rows that have a class, the proportion predicted as it.",
}
SCORE_TERMS = {
    name: criterion.inline_label[0].upper() + criterion.inline_label[1:] for name, criterion in CRITERIA.items()
}
SCORE_TERMS |= {
    SPLIT_INFO: "Split information",
    CONDITIONAL_IMPURITY: "Weighted impurity",
    ADJUSTED_SCORE: "Adjusted gain",
    TEST_STATISTIC: "Test statistic",
    TEST_DEGREES: "Degrees of freedom",
    LOGWORTH: "Adjusted p-value",
}

_MAX_LABELLED_NODES = 2_000


class NodeRelation(Enum):
    """A node's role in the tree or relation to the selection. The value is its label, then its glossary terms."""

    ROOT = "root", "Root"
    SELECTED_LEAF = ("this node",)
    SELECTED = "this node (subtree outlined)", "Subtree"
    PARENT = "parent", "Parent"
    CHILD = "child", "Child", "Edge"
    SIBLING = "sibling", "Siblings"
    LEAF = "leaf", "Leaf"


def list_node_relations(tree: Tree, selected_node: int, node: int) -> list[NodeRelation]:
    """Return the relations that `node` has to the tree and to `selected_node`."""
    is_leaf = bool(tree.is_leaf[node])
    parent = tree.get_parent(node)
    selection_relation = NodeRelation.SELECTED_LEAF if is_leaf else NodeRelation.SELECTED
    applicability = {
        NodeRelation.ROOT: node == 0,
        selection_relation: node == selected_node,
        NodeRelation.PARENT: node == tree.get_parent(selected_node),
        NodeRelation.CHILD: parent == selected_node,
        NodeRelation.SIBLING: node != selected_node and parent == tree.get_parent(selected_node),
        NodeRelation.LEAF: is_leaf,
    }
    return [relation for relation, applies in applicability.items() if applies]


def find_annotated_edge(tree: Tree, selected_node: int) -> int | None:
    """Return the annotated edge's child: `selected_node`, else the root's first child, else None."""
    return selected_node or next(iter(tree.get_children(0)), None)


def build_relation_labels(tree: Tree, selected_node: int) -> dict[int, str]:
    """Return labels by node, for the first `_MAX_LABELLED_NODES` and the path and children of `selected_node`."""
    first_nodes = range(min(len(tree), _MAX_LABELLED_NODES))
    nodes = {*first_nodes, *tree.get_path_nodes(selected_node), *tree.get_children(selected_node)}
    return {node: format_relations(list_node_relations(tree, selected_node, node)) for node in nodes}


def format_relations(relations: Iterable[NodeRelation]) -> str:
    """Return the labels of `relations`, separated by commas."""
    return ", ".join(relation.value[0] for relation in relations)


def format_definitions(terms: Iterable[str]) -> list[str]:
    """Return a "term: definition" line for each of `terms`."""
    return [f"{term}: {DEFINITIONS[term]}" for term in terms]
