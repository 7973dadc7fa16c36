"""What scoring needs of the machine: threads, processes, downloads and extras."""
