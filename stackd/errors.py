class UserError(Exception):
    """Something that the person can put right. Its text is shown as it is, with no traceback."""
