"""User actions: opening, saving, recovering and exporting documents, editing columns, and using the clipboard."""
