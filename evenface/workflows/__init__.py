"""One module for each command, under the command's name. Workflows only connect parts."""
