"""Background work: durable receipts, and the detached process that does it."""
