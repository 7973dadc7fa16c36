"""One module for each command. They connect the parts and hold no method of their own."""
