"""Fitting the decoder and its confidence, and calibrating a language model."""
