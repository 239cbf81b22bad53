"""Run the command line as ``python -m timbrel``."""

from timbrel.cli.app import main

main()
