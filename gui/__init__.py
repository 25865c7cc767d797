"""Shows an open case in a window, with thin PySide6 widgets."""
