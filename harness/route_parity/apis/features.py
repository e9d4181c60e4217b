"""Parts of an API that some servers do not read. Each completes "it cannot express ...".

A top-level field of the chat request is a feature too, named by its path: `$.tools`.
"""

LATER_SYSTEM_MESSAGE = "a system message that is not first"
STRICT_TOOL = "a tool's `strict`"
NAMED_CHOICE = "a named tool choice"
FUNCTION_CALLS = "function calls"
REPLAYED_OUTPUT = "replayed reasoning or output parts"
