"""Whether the tensor cores ran, and on which types."""
