"""One training loop for every model, optimizer and device."""
