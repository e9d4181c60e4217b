def rotary_embedding(*_: object, **__: object) -> None:
    raise NotImplementedError("route-parity stub called: vllm._custom_ops.rotary_embedding")
