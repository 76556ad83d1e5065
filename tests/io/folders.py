"""Made-up logs for folders, and what a receipt says was passed over."""

from pathlib import Path

HEADER = "subject,trial,disparity,is_match,correct,rt"


def rows_of(name, n_trials=4):
    """Each participant has times of their own, as real ones do."""
    offset = sum(map(ord, str(name))) % 97 / 100
    return [
        f"{name},{n + 1},{60 * (n % 4)},{n % 2},1,{1.001 + offset + n / 8:.3f}"
        for n in range(n_trials)
    ]


def log(*names, header=HEADER):
    return "\n".join([header, *(row for name in names for row in rows_of(name)), ""])


def passed_over(data):
    """Return the names of the files that were passed over as a whole."""
    receipt = data.receipt
    whole = receipt[(receipt["subject"] == "Passed over") & (receipt["rows"] == "")]
    return sorted(Path(file).name for file in whole["file"])
