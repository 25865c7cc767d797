"""Makes a support bundle of an open case."""
