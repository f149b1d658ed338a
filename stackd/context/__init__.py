"""What the model is shown of the frames, and what is folded away."""
