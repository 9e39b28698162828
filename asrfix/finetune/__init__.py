"""Tuning Whisper on recordings, or on sentences that the voices speak."""
