"""Learning a profile from a site's own records."""
