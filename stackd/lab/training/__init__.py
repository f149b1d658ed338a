"""Training and validating the models. Only this package imports scikit-learn."""
