"""Reading what the user configures: policy files, trust, model files and the vocabulary."""
