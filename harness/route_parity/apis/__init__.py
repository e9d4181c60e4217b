"""Chat, Messages and Responses: what their requests and replies look like. Nothing here sends one."""
