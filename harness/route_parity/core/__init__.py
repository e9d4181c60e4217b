"""The nouns of a run. No I/O, and no imports from the rest of the package."""
