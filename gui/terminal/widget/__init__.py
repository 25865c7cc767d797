"""The terminal widget. It knows nothing of SSH."""
