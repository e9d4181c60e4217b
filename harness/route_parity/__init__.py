"""Check that one chat request reaches the model as one prompt, whichever route serves it."""
