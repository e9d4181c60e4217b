"""What is asked of the readings. A check knows no engine."""
