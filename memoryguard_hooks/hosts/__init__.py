"""What a provider is: its events, its entries in config files, and its transcripts."""
