"""What a query asks, with its spelling taken out: reading a frame from a tree, comparing and showing it."""
