"""What a host tells stackd and what stackd answers, in terms that name no host."""
