"""Stepping through the growth of a tree, with and without hidden answers."""

from tests.helpers.gui_driver import wait_until, write_csv


def test_play_runs_to_last_step(app):
    app.open_sample("weather")
    app.trigger_command("steps")
    app.tree_pane.step_bar._timer.setInterval(20)
    app.click_widget(app.tree_pane.step_bar.play_button)
    wait_until(lambda: app.tree_pane.step_bar.play_button.text() == "Play")
    assert app.tree_pane.step_bar.caption.text() == "Step 3 of 3: split on Humidity"


def test_hidden_scores_are_listed_in_column_order(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "a,b,c,d,e,f,y / p,p,p,p,q,p,n / q,q,p,q,p,p,n / p,q,q,p,p,q,y / q,p,p,q,q,q,y"))
    assert next(iter(app.get_split_scores())) == "f"
    app.trigger_command("hide answer")
    assert list(app.get_split_scores()) == list("abcdef")
