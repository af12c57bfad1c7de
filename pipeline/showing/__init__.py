"""Look at what is stored: drawn on an item's media, or as a page on a corpus's quality."""
