"""One self-contained page on a corpus's quality."""
