"""Reading and writing each kind of record, inside a transaction that the caller opens."""
