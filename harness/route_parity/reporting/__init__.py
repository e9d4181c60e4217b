"""One module per output format. Each reads a report and nothing else."""
