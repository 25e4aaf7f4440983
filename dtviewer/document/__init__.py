"""The document that undo, saving and recovery share, and the edits that change it."""
