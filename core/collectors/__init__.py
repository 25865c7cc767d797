"""Collectors look at one source each, and return frozen facts. `registry` lists them."""
