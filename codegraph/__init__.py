"""CodeGraph: files, symbols, imports, calls and inheritance, tied to memory."""
