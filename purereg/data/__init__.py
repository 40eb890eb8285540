"""Files, frames and arrays, read as chunks of typed columns."""
