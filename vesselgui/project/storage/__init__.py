"""The project file: its entries and their checksums, the thread that writes it, and recovery."""
