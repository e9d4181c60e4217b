"""From a manifest or a model to the folder that an engine loads."""
