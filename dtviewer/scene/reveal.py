"""Pages that build up: a drawing appears at its `reveal_step`, and a link together with its target."""

from collections.abc import Callable
from dataclasses import replace

from dtviewer.scene.shapes import Box, Drawing, PlacedDrawing, Scene, Shape, Text


def reveal_item(item: PlacedDrawing, step: int) -> PlacedDrawing:
    """Return `item` set to appear at `step`. Step 0 is the page before any click."""
    if item.drawing.reveal_step == step:
        return item
    return item._replace(drawing=replace(item.drawing, reveal_step=step))


def reveal_scene(scene: Scene, step: int) -> Scene:
    """Return `scene` with every item set to appear at `step`, or at its own step if that is later."""
    return replace(scene, items=[reveal_item(item, max(step, item.drawing.reveal_step)) for item in scene.items])


def defer_lines(item: PlacedDrawing, get_step: Callable[[Box, Text], int]) -> list[PlacedDrawing]:
    """Return `item` with blanks for the lines of its boxes whose step is not 0, and then a drawing for each such step.

    A deck cannot animate part of a card or a table, so the lines are drawn over it.
    """
    drawing = item.drawing
    shapes: list[Shape] = []
    boxes_by_step: dict[int, list[Shape]] = {}
    for shape in drawing.shapes:
        if not isinstance(shape, Box):
            shapes.append(shape)
            continue
        lines = []
        for line in shape.lines:
            step = get_step(shape, line)
            if step:
                rect = shape.rect._replace(y=line.y, height=line.rect.height)
                boxes_by_step.setdefault(step, []).append(Box(rect, lines=(line,)))
            lines.append(line._replace(text="") if step else line)
        shapes.append(shape._replace(lines=tuple(lines)))
    deferred_items = [
        item._replace(drawing=Drawing(boxes, drawing.width, drawing.height, reveal_step=step))
        for step, boxes in boxes_by_step.items()
    ]
    return [item._replace(drawing=replace(drawing, shapes=shapes)), *deferred_items]


def clear_reveal_steps(scene: Scene) -> Scene:
    """Return `scene` with every item visible from the start."""
    return replace(scene, items=[reveal_item(item, 0) for item in scene.items])


def list_reveal_steps(scene: Scene) -> list[int]:
    """Return the steps after 0 at which an item of `scene` appears, in ascending order."""
    return sorted({item.drawing.reveal_step for item in scene.items} - {0})


def expand_reveal_steps(scene: Scene) -> list[Scene]:
    """Return `scene` as it is at the start and after each of its steps."""
    steps = list_reveal_steps(scene)
    if not steps:
        return [scene]
    return [_select_revealed_items(scene, step) for step in (0, *steps)]


def _select_revealed_items(scene: Scene, step: int) -> Scene:
    """Return the items and links of `scene` that are visible at `step`."""
    indices = [index for index, item in enumerate(scene.items) if item.drawing.reveal_step <= step]
    new_indices = {index: new_index for new_index, index in enumerate(indices)}
    links = [
        link._replace(source_index=new_indices[link.source_index], target_index=new_indices[link.target_index])
        for link in scene.links
        if link.source_index in new_indices and link.target_index in new_indices
    ]
    return replace(scene, items=[scene.items[index] for index in indices], links=links)
