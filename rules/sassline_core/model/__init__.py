"""The one time model: what a launch asks of the GPU, how long that takes on any number of SMs, and edits to it."""
