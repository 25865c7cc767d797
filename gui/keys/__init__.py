"""Shows the Keys page and its dialogs."""
