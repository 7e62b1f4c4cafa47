"""The one pipeline, which `pipeline.review` lays out, and what builds on its results."""
