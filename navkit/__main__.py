"""`python -m navkit`, the same as the `navkit` command."""

from navkit.cli import main

raise SystemExit(main())
