"""Delimited text: its layout, its blocks of whole records, and their fields."""
