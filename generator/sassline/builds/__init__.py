"""What compiled code holds, with no GPU and no profile."""
