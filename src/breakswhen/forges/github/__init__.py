"""All that knows GitHub's API. The rest of the program sees only `forge` and `values`."""
