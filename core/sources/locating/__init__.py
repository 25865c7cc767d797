"""The steps of `locate`, from a path to the Location of one case."""
