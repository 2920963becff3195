"""The one matcher on parsed calls: what a call runs and changes, and whether that breaks a check."""
