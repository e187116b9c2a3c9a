"""From files to analysed launches: batches and workers."""
