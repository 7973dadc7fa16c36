"""One module for each part of the app, with its pages and its forms."""
