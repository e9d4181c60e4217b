"""Which replayed reasoning reaches the model."""
