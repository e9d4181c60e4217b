"""Ways to turn a request into a prompt. `kinds` lists them."""
