"""Tables of faults that serving stacks have had, each with the causes and forms that it must get.

A fault never calls a cause's rewrite: it is the real engine's own, or a proxy plays it in front of that engine.
"""
