"""Results, stored under a hash of all that went into them."""
