"""The only layer that formats a model as text. No code parses that text back."""
