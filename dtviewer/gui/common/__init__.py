"""Infrastructure shared by the GUI: widgets, styling, background jobs, commands, notices and preferences."""
