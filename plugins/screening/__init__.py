"""Detectors for secrets and instruction-override payloads."""
