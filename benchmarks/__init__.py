"""The product beside a plain implementation. docs/speed.md has the figures."""
