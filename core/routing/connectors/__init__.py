"""The kinds of first hop. Each is one module here, and one line in `registry`."""
