"""The application shell: startup, the main window, and the workspace that connects the panes."""
