"""Where cases come from: YAML with axes, request files, and generation."""
