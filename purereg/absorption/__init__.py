"""Fitting y ~ x | firm + year, without ever making the indicator columns D of the effects."""
