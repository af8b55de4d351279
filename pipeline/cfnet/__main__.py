"""`python -m cfnet` is the `cfnet` command."""

from .app.cli import main

if __name__ == "__main__":
    main()
