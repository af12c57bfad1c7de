"""Media in, Arrow batches out."""
