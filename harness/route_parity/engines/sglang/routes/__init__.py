"""The ways to a prompt that an SGLang server has."""
