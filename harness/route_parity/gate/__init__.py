"""What has been accepted, and whether a run stays within it."""
