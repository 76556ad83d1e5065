import tomllib

import pandas as pd

from vrbehavior.io.layout.starter import starter_layout
from vrbehavior.io.sheets.sheet import sheet_of_frame


def test_likely_columns_are_proposed_and_look_alikes_never():
    quaternion = [f"cube.rot.{axis}" for axis in "xyzw"]
    look_alikes = ["opensesame_version", "prevRT", "avg_rt", "part", "image.started", "valid"]
    columns = [*look_alikes, "SID", "RotationAngle", "probe.RT", *sorted(quaternion)]
    offered = starter_layout(sheet_of_frame(pd.DataFrame([[1] * len(columns)], None, columns), "t"))
    assert not any(f'"{name}"' in offered for name in look_alikes)
    lines = offered.partition("[columns]\n")[2].partition("\n\n")[0].splitlines()
    proposed = tomllib.loads("\n".join(line.removeprefix("# ") for line in lines))
    assert {name: column for name, column in proposed.items() if column != "..."} == {
        "participant": "SID",
        "disparity": "RotationAngle",
        "rt": "probe.RT",
        "quaternion": quaternion,
    }
