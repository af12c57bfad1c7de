"""Descriptions and tests of labels, ratings and features. The unit of every test is the subject."""
