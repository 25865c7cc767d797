"""The full view of an open case: its sidebar, and the pages that it switches between."""
