"""Exports a support bundle in four steps: choose, collect, preview and save."""
