"""A `Review` as text: for the terminal, as Markdown, as JSON and as SARIF. Each renderer is pure."""
