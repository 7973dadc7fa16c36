"""One file for each measurement. They import neither torch nor OpenCV."""
