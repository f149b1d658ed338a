"""What a person sees: the tree, the reasons, the live view and the report."""
