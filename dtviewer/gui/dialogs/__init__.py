"""Dialogs: import and export options, forms that edit the document, message boxes and file choosers."""
