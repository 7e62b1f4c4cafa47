"""The services that host pull requests. `base` says what one must offer, and `table` lists them."""
