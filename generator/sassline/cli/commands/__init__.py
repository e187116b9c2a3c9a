"""Find what limits a CUDA kernel, and which change would save the most time.

\b
  sassline profile -o app -- ./app    collects the counters
  sassline report app.ncu-rep         gives the verdict

Only profile and calibrate need a GPU.
"""

GROUPS = {
    "Every day": ("profile", "report", "diff", "check"),
    "Explore": ("inspect", "occupancy", "plan", "rates", "metric"),
    "Set up Nsight Compute (ncu) and its GUI": ("install", "uninstall", "annotate", "pack", "calibrate"),
}
