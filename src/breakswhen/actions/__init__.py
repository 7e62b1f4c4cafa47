"""What is done with a change besides reviewing it: committing, applying fixes, and writing about it."""
