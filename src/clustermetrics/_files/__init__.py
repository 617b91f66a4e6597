"""Label files, each read through its own library."""
