"""Training and validating the two models. Only this package imports scikit-learn."""
