"""A model package for `SGLANG_EXTERNAL_MODEL_PACKAGE`, SGLang's way to serve a model that it does not ship."""
