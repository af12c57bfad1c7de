"""Train a small network on labelled faces. torch is imported here and nowhere else."""
