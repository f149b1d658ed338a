"""Plans: reading one, what is stored of its runs, and choosing what to do next."""
