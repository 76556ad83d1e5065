"""From the parts that the formats give to one Study."""
