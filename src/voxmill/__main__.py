"""`python -m voxmill`, for where the `voxmill` command is not on the path."""

from voxmill.cli.main import main

main()
