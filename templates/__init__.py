"""Text that is installed into hosts."""
