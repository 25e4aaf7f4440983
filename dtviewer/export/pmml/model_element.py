"""The model of a document: a plain tree, a sum of trees, or a chain that ends in the decision rule."""

from collections.abc import Sequence
from functools import cached_property

from dtviewer.export.pmml.fields import FieldRegistry, create_derived_field, create_mining_schema
from dtviewer.export.pmml.functions import apply_function, create_constant, create_reference, join_operands
from dtviewer.export.pmml.inputs import convert_categories
from dtviewer.export.pmml.markup import Element, create_element, format_double
from dtviewer.export.pmml.predicates import TRUE, create_comparison
from dtviewer.export.pmml.tree_model import TreeRenderer
from dtviewer.export.scoring.size_limit import LeafLimit, collect_terms
from dtviewer.model.ensembles.additive_form import AdditiveForm, ScoreLink, build_routing_tree
from dtviewer.model.ensembles.voting import VotingEnsemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.codes import WEIGHT_TOLERANCE
from dtviewer.progress import Progress

MAX_ENSEMBLE_LEAVES = 250_000


class ModelRenderer:
    """Renders `model`, whose inputs are already in `fields`, and whose target is the field `target_name`."""

    def __init__(
        self, model: FittedModel, fields: FieldRegistry, trees: TreeRenderer, target_name: str, progress: Progress
    ) -> None:
        self._model = model
        self._fields = fields
        self._trees = trees
        self._target_name = target_name
        self._progress = progress
        _, self._class_values = convert_categories(model.target)
        self._probability_names = self._reserve_class_names("probability")

    def render(self) -> Element:
        """Return the TreeModel or the MiningModel."""
        model = self._model
        forest = model.ensemble if isinstance(model.ensemble, VotingEnsemble) and not model.is_regression else None
        if forest and not any(member.predictor.fractional_routing for member in forest.members):
            return self._render_forest(forest)
        if model.ensemble:
            return self._render_ensemble(AdditiveForm(model))
        tree = model.tree
        if tree.is_regression:
            return self._trees.render_number_tree(tree, self._create_header(), has_weights=True)
        if not (tree.predictor.fractional_routing and (len(tree.costs) or tree.decision_threshold)):
            header = self._create_header(self._create_probability_output(self._probability_names))
            return self._trees.render_class_tree(tree, header, self._class_values)
        # A row that C4.5 divides has no one node whose class could follow the costs or the threshold.
        score_names = self._reserve_class_names("score")
        schema = create_mining_schema(self._list_field_names(tree.used_attributes), self._target_name)
        header = [schema, self._create_probability_output(score_names, isFinalResult="false")]
        tree_model = self._trees.render_class_tree(tree, header, self._class_values)
        return self._create_chain(
            [tree_model, self._render_decision(score_names, list(map(create_reference, score_names)))]
        )

    def _reserve_class_names(self, prefix: str) -> list[str]:
        return [self._fields.reserve_name(f"{prefix}({label})") for label in self._model.target.output_labels]

    def _list_field_names(self, attributes: Sequence[int]) -> list[str]:
        """Return the fields of a segment that tests `attributes`. There is at least one, as a schema requires."""
        fields = self._trees.predicates.fields
        if attributes:
            return [fields[attribute].name for attribute in attributes]
        return [next(iter(fields.values())).name if fields else self._constant_name]

    @cached_property
    def _constant_name(self) -> str:
        """The name of a field for the schemas of a model that has no inputs."""
        return self._fields.add_derived_field("constant", "double", create_constant(0.0))

    def _create_header(self, *elements: Element) -> list[Element]:
        """Return the first children of the top-level model: its schema, `elements`, and the derived fields."""
        header = [create_mining_schema(self._fields.data_fields, self._target_name), *elements]
        if self._fields.derived_fields:
            header.append(create_element("LocalTransformations", self._fields.derived_fields))
        return header

    def _create_probability_output(self, names: Sequence[str], **attributes: str) -> Element:
        fields = [
            _create_output_field(name, [], feature="probability", value=class_value, **attributes)
            for name, class_value in zip(names, self._class_values, strict=True)
        ]
        return create_element("Output", fields)

    def _create_chain(self, models: Sequence[Element]) -> Element:
        segmentation = _create_segmentation("modelChain", models)
        function_name = "regression" if self._model.is_regression else "classification"
        return create_element("MiningModel", [*self._create_header(), segmentation], functionName=function_name)

    def _render_forest(self, forest: VotingEnsemble) -> Element:
        """Return the vote of whole classification trees, which other programs recognize, and the decision rule."""
        trees = [build_routing_tree(member.predictor, self._model.attributes) for member in forest.members]
        limit = LeafLimit("A PMML document", MAX_ENSEMBLE_LEAVES)
        limit.check_rounds(self._model, (tree.leaf_count for tree in trees), len(trees))
        tree_models = []
        for member, tree in zip(forest.members, trees, strict=True):
            header = [create_mining_schema(self._list_field_names(tree.used_attributes), self._target_name)]
            tree_models.append(self._trees.render_forest_member(tree, header, member, self._class_values))
        score_names = self._reserve_class_names("score")
        children = [
            create_mining_schema(self._list_field_names(self._model.used_attributes), self._target_name),
            self._create_probability_output(score_names, isFinalResult="false"),
            _create_segmentation("average" if forest.uses_soft_voting else "majorityVote", tree_models),
        ]
        vote = create_element("MiningModel", children, functionName="classification")
        return self._create_chain([vote, self._render_decision(score_names, list(map(create_reference, score_names)))])

    def _render_ensemble(self, form: AdditiveForm) -> Element:
        sums = self._render_sums(form)
        if form.link in (ScoreLink.IDENTITY, ScoreLink.MEAN):
            targets = []
            if form.link is ScoreLink.MEAN:
                factor = format_double(1 / form.round_count)
                target = create_element("Target", field=self._target_name, rescaleFactor=factor)
                targets.append(create_element("Targets", [target]))
            return create_element("MiningModel", [*self._create_header(*targets), *sums], functionName="regression")
        score_names = self._reserve_class_names("score") if len(sums) > 1 else [self._fields.reserve_name("score")]
        models = []
        for name, segmentation in zip(score_names, sums, strict=True):
            schema = create_mining_schema(self._list_field_names(self._model.used_attributes))
            output = create_element("Output", [_create_output_field(name, [], isFinalResult="false")])
            models.append(create_element("MiningModel", [schema, output, segmentation], functionName="regression"))
        if form.link is ScoreLink.EXPONENTIAL:
            return self._create_chain([*models, self._render_exponential(score_names[0])])
        derived_fields: list[Element] = []
        probabilities = self._list_probabilities(form, list(map(create_reference, score_names)), derived_fields)
        return self._create_chain([*models, self._render_decision(score_names, probabilities, derived_fields)])

    def _render_sums(self, form: AdditiveForm) -> list[Element]:
        """Return the Segmentation of each score. Its first tree is a leaf with the initial score, if it needs one."""
        limit = LeafLimit("A PMML document", MAX_ENSEMBLE_LEAVES)
        tree_models: list[list[Element]] = [[] for _ in form.initial_scores]
        for term in collect_terms(self._model, form, limit, self._progress):
            tree = term.build_score_tree()
            schema = create_mining_schema(self._list_field_names(tree.used_attributes))
            tree_models[term.output].append(self._trees.render_number_tree(tree, [schema], has_weights=False))
        for models, initial_score in zip(tree_models, form.initial_scores.tolist(), strict=True):
            if initial_score or not models:
                leaf = create_element("Node", [TRUE], score=format_double(initial_score))
                models.insert(
                    0,
                    create_element(
                        "TreeModel", [create_mining_schema(self._list_field_names([])), leaf], functionName="regression"
                    ),
                )
        return [_create_segmentation("sum", models) for models in tree_models]

    def _render_exponential(self, score_name: str) -> Element:
        predictor = create_element("NumericPredictor", name=score_name, coefficient="1")
        children = [
            create_mining_schema([score_name], self._target_name),
            create_element("RegressionTable", [predictor], intercept="0"),
        ]
        return create_element("RegressionModel", children, functionName="regression", normalizationMethod="exp")

    def _list_probabilities(
        self, form: AdditiveForm, scores: Sequence[Element], derived_fields: list[Element]
    ) -> list[Element]:
        """Return each class's probability in terms of `scores`, and add the fields it needs to `derived_fields`."""
        if form.link is ScoreLink.LOGISTIC:
            # Each class has its own formula, because 1 - p would lose the digits of a small probability.
            odds = [apply_function("exp", apply_function("*", scores[0], sign)) for sign in (1.0, -1.0)]
            return [apply_function("/", 1.0, apply_function("+", 1.0, class_odds)) for class_odds in odds]
        if form.link is ScoreLink.BINARY_VOTE:
            scores = [apply_function("-", form.round_count, scores[0]), scores[0]]
        if form.link is not ScoreLink.SOFTMAX:
            return [apply_function("/", score, form.round_count) for score in scores]
        max_score = self._add_field(derived_fields, "max score", join_operands("max", scores))
        weights = [apply_function("exp", apply_function("-", score, max_score)) for score in scores]
        total_weight = self._add_field(derived_fields, "total weight", join_operands("sum", weights))
        return [apply_function("/", weight, total_weight) for weight in weights]

    def _add_field(self, derived_fields: list[Element], name: str, expression: Element) -> Element:
        """Add the number `expression` to `derived_fields`, under a name like `name`, and return a reference to it."""
        unique_name = self._fields.reserve_name(name)
        derived_fields.append(create_derived_field(unique_name, "double", expression))
        return create_reference(unique_name)

    def _render_decision(
        self, score_names: Sequence[str], probabilities: Sequence[Element], link_fields: Sequence[Element] = ()
    ) -> Element:
        """Return a tree that selects the class as `select_classes` does, and that outputs `probabilities`.

        They are in terms of the fields `score_names` and the derived `link_fields`. An evaluator's own choice would
        follow neither the costs and the threshold, nor the order in which ties are broken.
        """
        derived_fields = list(link_fields)
        labels = self._model.target.output_labels
        estimates = [
            self._add_field(derived_fields, f"estimate({label})", probability)
            for label, probability in zip(labels, probabilities, strict=True)
        ]
        candidates = dict(enumerate(estimates))
        for code, cost in enumerate(self._model.predictor.costs.tolist()):
            candidates[code] = apply_function("*", estimates[code], cost)
        minimums = {}  # by class code: a field, and the value from which it selects the class
        if threshold := self._model.decision_threshold:
            minimums[threshold.positive_class] = (estimates[threshold.positive_class], threshold.min_probability)
            del candidates[threshold.positive_class]
        best_candidate = self._add_field(derived_fields, "best", join_operands("max", list(candidates.values())))
        for code, candidate in candidates.items():
            difference = apply_function("-", candidate, best_candidate)
            minimums[code] = (self._add_field(derived_fields, f"margin({labels[code]})", difference), -WEIGHT_TOLERANCE)
        nodes = []
        for code, (reference, minimum) in minimums.items():
            predicate = create_comparison(reference.attributes["field"], "greaterOrEqual", format_double(minimum))
            nodes.append(create_element("Node", [predicate], score=self._class_values[code]))
        output_fields = [
            _create_output_field(name, [estimate], feature="transformedValue")
            for name, estimate in zip(self._probability_names, estimates, strict=True)
        ]
        children = [
            create_mining_schema(score_names, self._target_name),
            create_element("Output", output_fields),
            create_element("LocalTransformations", derived_fields),
            create_element("Node", [TRUE, *nodes]),
        ]
        return create_element("TreeModel", children, modelName="decision rule", functionName="classification")


def _create_output_field(name: str, children: Sequence[Element], **attributes: str) -> Element:
    return create_element("OutputField", children, name=name, optype="continuous", dataType="double", **attributes)


def _create_segmentation(method: str, models: Sequence[Element]) -> Element:
    """Return the combination of `models` by `method`, which has no result if one of them has none."""
    segments = [create_element("Segment", [TRUE, model], id=str(number)) for number, model in enumerate(models, 1)]
    return create_element(
        "Segmentation", segments, multipleModelMethod=method, missingPredictionTreatment="returnMissing"
    )
