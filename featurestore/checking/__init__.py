"""Finds files that a store should not hold as they are, says what they cost, and sets them aside."""
