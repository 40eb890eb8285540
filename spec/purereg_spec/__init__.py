"""The conformance vectors: JSON files, written by spec/generator and described in spec/SPEC.md."""
