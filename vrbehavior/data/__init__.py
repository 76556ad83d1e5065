"""What the tables are: their schema, records, traces, measures and storage."""
