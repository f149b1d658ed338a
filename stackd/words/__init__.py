"""Reading what the agent and the user wrote. Pure, and free of scikit-learn and numpy."""
