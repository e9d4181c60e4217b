"""Scripts that run outside the harness process. They import nothing of the harness."""
