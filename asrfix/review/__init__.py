"""Reviewing: what a person is shown, what they decide, and a day's queue of calls."""
