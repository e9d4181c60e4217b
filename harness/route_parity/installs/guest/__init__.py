"""Scripts that run in another environment. They import nothing of the harness."""
