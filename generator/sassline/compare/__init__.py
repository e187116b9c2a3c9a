"""`diff` and `check`, for reports and for builds."""
