"""``python -m vrbehavior``, for computers on which the command is not on the path."""

from vrbehavior.cli import main

if __name__ == "__main__":
    main()
