"""Finding sparse higher-order terms, and testing them."""
