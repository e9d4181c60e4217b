"""What every engine offers, and the parts that engines share."""
