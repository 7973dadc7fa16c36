"""The documents that people edit and paste from: Word and Excel."""
