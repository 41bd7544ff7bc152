class Problem(Exception):
    """Something that the user can act on. It is printed without a traceback."""
