"""Where the networks come from, and how they are run."""
