"""The one pipeline, which `pipeline.review` lays out."""
