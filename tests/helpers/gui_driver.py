"""Drives the main window with simulated user input."""

from pathlib import Path

from PySide6.QtCore import QEventLoop, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QToolButton

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.gui.shell.window import Window
from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.view import Page
from dtviewer.progress import Progress
from dtviewer.scene.tree.node_content import NodeRef
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.scene_checks import find_boxes

SAMPLES_DIRECTORY = RESOURCES_DIRECTORY / "samples"
LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIERS = Qt.KeyboardModifier.NoModifier


def wait_until(condition, timeout=120):
    """Run an event loop, which releases the GIL, until `condition()` is true. Fail after `timeout` seconds."""
    loop = QEventLoop()
    poll_timer = QTimer(interval=2)
    timeout_timer = QTimer(interval=1000 * timeout)
    poll_timer.timeout.connect(lambda: loop.quit() if condition() else None)
    timeout_timer.timeout.connect(lambda: loop.exit(1))
    poll_timer.start()
    timeout_timer.start()
    timed_out = loop.exec()
    poll_timer.stop()
    timeout_timer.stop()
    assert not timed_out, f"condition not met within timeout={timeout} s"


class Driver:
    """A main window of `size` pixels. Unknown attributes are looked up on its workspace."""

    def __init__(self, size=(1366, 740)):
        self.window = Window()
        self.window.showNormal()
        self.window.resize(*size)

    def __getattr__(self, name):
        return getattr(self.window.workspace, name)

    @property
    def fitted_model(self):
        """The current fitted model, or None."""
        return self.session.fitted_model

    @property
    def canvas(self):
        """The canvas of the current tree."""
        return self.tree_controller.canvas

    @property
    def summary_text(self):
        """The text of the score strip."""
        return self.main_view.score_strip.accessibleDescription()

    @property
    def notice_texts(self):
        """The texts of the notices in the banner."""
        return [notice.text for notice in self.window.banner.notices]

    def wait_until_idle(self):
        """Wait until the tree controller and the document guard are idle."""
        for _ in range(2):  # a banner or a new pane may resize the canvas
            wait_until(lambda: self.window.workspace and self.tree_controller.is_idle and self.document_guard.is_idle)

    def activate_window(self, window=None):
        """Activate `window`, by default the main window."""
        window = window or self.window
        window.activateWindow()
        wait_until(lambda: QApplication.activeWindow() is window)

    def drop_file(
        self, *paths, wait=True, target_widget=None, drop_actions=Qt.DropAction.CopyAction, modifiers=NO_MODIFIERS
    ):
        """Drop `paths` on `target_widget` or the window. Return the drop action reported to the drag source."""
        point = (
            QPointF(target_widget.mapTo(self.window, target_widget.rect().center()))
            if target_widget
            else QPointF(600, 300)
        )
        mime_data = QMimeData()
        mime_data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        arguments = drop_actions, mime_data, LEFT_BUTTON, modifiers
        QApplication.sendEvent(self.window.windowHandle(), QDragEnterEvent(point, *arguments))
        event = QDropEvent(point, *arguments)
        QApplication.sendEvent(self.window.windowHandle(), event)
        if wait:
            self.wait_until_idle()
        return event.dropAction() if event.isAccepted() else Qt.DropAction.IgnoreAction

    def type_in_cell(self, row, column, text):
        """Open the editor of a cell and type `text`, leaving the editor open."""
        view = self.table_pane.view
        view.setCurrentIndex(self.table_pane.model.index(row, column))
        view.edit(view.currentIndex())
        self.type_text(text)

    def type_text(self, text):
        """Type `text` into the current cell. A tab character moves to the next cell."""
        view = self.table_pane.view
        for character in text:
            QTest.keyClick(
                view.indexWidget(view.currentIndex()) or view, Qt.Key.Key_Tab if character == "\t" else character
            )

    def edit_cell(self, row, column, text, *, wait=True):
        """Set a cell to `text` through the table model."""
        assert self.table_pane.model.setData(self.table_pane.model.index(row, column), text)
        if wait:
            self.wait_until_idle()

    def get_cell_text(self, row, column):
        """Return the displayed text of a cell."""
        return self.table_pane.model.index(row, column).data()

    def open_sample(self, name):
        """Drop the sample dataset `name` on the window."""
        self.drop_file(SAMPLES_DIRECTORY / f"{name}.csv")

    def trigger_command(self, command, *, wait=True):
        """Trigger the action named `command`, which must be enabled."""
        action = self.window.commands.actions[command]
        assert action.isEnabled(), command
        action.trigger()
        if wait:
            self.wait_until_idle()

    def get_setting_field(self, setting):
        """Return the field of `setting`, or of "target", in the toolbar or the settings form."""
        toolbar = self.main_view.toolbar
        if setting == "target":
            return toolbar.target_box
        return toolbar.fields.get(setting) or self.main_view.settings_form.fields[setting]

    def set_setting(self, setting, value, *, wait=True):
        """Set the field of `setting` to `value`: a combo box text or a number."""
        field = self.get_setting_field(setting)
        if isinstance(value, str):
            index = field.findText(value)
            assert index >= 0, value
            field.setCurrentIndex(index)
            field.activated.emit(index)
        else:
            field.setValue(value)
        if wait:
            self.wait_until_idle()

    def click_widget(self, widget):
        """Click `widget`, which must be visible and enabled."""
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT_BUTTON)
        self.wait_until_idle()

    def click_notice_action(self, label):
        """Click the button with `label` in the banner, or else in the list of minor notes."""

        def find_buttons(parent):
            return [
                button for button in parent.findChildren(QToolButton) if button.text() == label and button.isVisible()
            ]

        buttons = find_buttons(self.window.banner)
        if not buttons:
            self.click_widget(self.main_view.notes_button)
            buttons = find_buttons(self.main_view.notes_button.popup)
        self.click_widget(buttons[0])

    def find_node(self, *labels):
        """Return the node reached from the root along the edges with `labels`."""
        node = 0
        tree = self.fitted_model.tree
        for label in labels:
            node = next(child for child in tree.get_children(node) if format_edge_label(tree, child) == label)
        return node

    def get_node_position(self, node):
        """Return the centre of `node` in canvas coordinates."""
        return self.canvas.map_from_scene(self.canvas.tree_scene.get_body_rect(NodeRef(node)).centre).toPoint()

    def click_node(self, *labels):
        """Click the node reached along the edges with `labels`."""
        QTest.mouseClick(self.canvas, LEFT_BUTTON, pos=self.get_node_position(self.find_node(*labels)))
        self.wait_until_idle()

    def double_click_node(self, node):
        """Double-click `node` on the canvas."""
        QTest.mouseDClick(self.canvas, LEFT_BUTTON, pos=self.get_node_position(node))
        self.wait_until_idle()

    def click_cell(self, view, row, column=0):
        """Click a cell of the item view `view`."""
        index = view.model().index(row, column)
        view.scrollTo(index)
        QTest.mouseClick(view.viewport(), LEFT_BUTTON, pos=view.visualRect(index).center())
        self.wait_until_idle()

    def click_attribute(self, name):
        """Click the row of attribute `name` in the gain panel."""
        self.click_cell(self.gain_panel.view, list(self.get_split_scores()).index(name))

    def get_panel(self, view_id):
        """Return the panel of the view `view_id`."""
        return self.view_manager.get_panel(VIEWS[view_id])

    def list_view_ids(self):
        """Return the ids of the views that apply to the current model."""
        return [view.id for view in self.view_manager.applicable_views]

    def open_page(self, page):
        """Click the button of `page`, given as a `Page` or its id, and return the page's widget."""
        page = Page(page)
        button = self.main_view.page_rail.buttons[page]
        if page is Page.PLAYGROUND and button.isHidden():  # it is listed only for a table on a plane
            self.trigger_command("go to playground")
        else:
            self.click_widget(button)
        return self.main_view.get_page(page)

    def open_view(self, view_id):
        """Go to the page of the view `view_id`, bring the view forward, and return its panel."""
        view = VIEWS[view_id]
        assert view in self.view_manager.applicable_views, view_id
        self.open_page(view.page)
        if view.page is Page.TREE:
            self.trigger_menu_item(self.tree_page.split_details.views_menu, view.title)
        elif not self.get_panel(view_id).isVisible():  # it shares a card
            self.view_manager.show_view(view)
            self.wait_until_idle()
        return self.get_panel(view_id)

    def trigger_view_action(self, view_id, text):
        """Open the view `view_id`, and trigger the item of its copy and export menu whose label contains `text`."""
        body = self.open_view(view_id).parentWidget()
        self.trigger_menu_item(body.findChild(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly), text)

    def build_exportable(self, content):
        """Return the export content `content`, built from what the window shows."""
        return content.build(self.tree_exports.create_export_context(), Progress())

    def trigger_menu_item(self, menu, text):
        """Trigger the first action of `menu` whose label contains `text`."""
        menu.aboutToShow.emit()
        next(action for action in menu.actions() if text in action.text().replace("&", "")).trigger()
        self.wait_until_idle()

    def get_split_scores(self):
        """Return the score texts of the gain panel by attribute name."""
        model = self.gain_panel.model
        rows = [
            [model.index(row, column).data() for column in range(model.columnCount())]
            for row in range(model.rowCount())
        ]
        return {name: scores for name, *scores in rows}

    def get_card_titles(self):
        """Return the first line of each card on the canvas."""
        return [card.lines[0].text for card, _ in find_boxes(self.canvas.scene, "card")]

    def close(self):
        """Close the window without prompting about unsaved changes."""
        if self.window.workspace:
            self.document_guard.request_close = lambda _: True
        self.window.close()
        self.window.deleteLater()


def write_csv(directory: Path, text: str, name="table.csv") -> Path:
    """Write `text` to `directory / name`, with " / " as the line separator, and return the path."""
    path = directory / name
    path.write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
    return path
