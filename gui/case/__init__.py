"""Shows an open case in the full view: a sidebar, and the pages that it switches between."""
