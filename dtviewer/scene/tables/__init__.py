"""Tables on a page or in a pane."""
