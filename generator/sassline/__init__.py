"""Generators, installer and command line of the sassline pack for Nsight Compute."""
