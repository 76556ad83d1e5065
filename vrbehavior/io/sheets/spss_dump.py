"""A script that prints an SPSS file's values and labels as JSON, or null if it has too many cells.

It runs as a process of its own, because some damaged files crash pyreadstat's C library.
"""

import json
import sys


def dump(file: str, most_cells: int) -> None:
    """Print each variable's values, with NaN or null where missing, and its pairs of labels."""
    import pyreadstat

    about = pyreadstat.read_sav(file, metadataonly=True, output_format="dict")[1]
    most_rows, variables = most_cells // (about.number_columns or 1), None
    if (about.number_rows or 0) <= most_rows:
        # Some programs leave out the number of cases, and a compressed file does not betray it.
        limit = most_rows + 1 if about.number_rows is None else 0
        values, about = pyreadstat.read_sav(file, output_format="dict", row_limit=limit)
        if all(len(own) <= most_rows for own in values.values()):
            labels = about.variable_value_labels
            variables = {
                name: [list(own), list(labels.get(name, {}).items())]
                for name, own in values.items()
            }
    print(json.dumps(variables, default=str))


if __name__ == "__main__":
    dump(sys.argv[1], int(sys.argv[2]))
