"""The observers of Hamrick & Griffiths 2013, with each unpublished constant changed in turn."""

import pandas as pd

from vrbehavior.modeling import quadrature

CHANGES = [
    {},
    {"filter_shapes": False},
    {"printed_formula": True},
    {"climber_floor": 0},
    {"max_width_deg": 30},
    {"max_width_deg": 40},
    {"max_width_deg": 360},
    {"symmetric_error": True},
]


def main():
    scores = {
        str(change): quadrature.scores(quadrature.run(constants=quadrature.Constants(**change)))
        .set_index("observer")[["error", "rho"]]
        .stack()
        for change in CHANGES
    }
    print(pd.DataFrame(scores).T.round(3).to_string())


if __name__ == "__main__":
    main()
