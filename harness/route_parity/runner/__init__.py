"""Planning cells, and measuring them."""
