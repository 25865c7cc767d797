"""One package for each platform, listed in `registry`.

Importing a platform's package gives its traits, advice and path stages, which are pure. Its
`provider` module, if it has one, leads to its API, and is imported only when that is asked.
"""
