import tomllib

import pandas as pd

from tests.helpers import read_quietly, write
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
    del proposed["ignore"]
    assert {name: column for name, column in proposed.items() if column != "..."} == {
        "participant": "SID",
        "disparity": "RotationAngle",
        "rt": "probe.RT",
        "quaternion": quaternion,
    }


def test_the_offered_layout_works_with_the_lines_of_each_refusal(cli, in_tmp):
    rows = [f"dot,timeout,500,7,1,60,\npair,response,{ms},7,1,60,true\n" for ms in (900, 1200, 990)]
    write("log.csv", "sender,ended_on,duration,subject,trial,angle,correct\n" + "".join(rows))
    layout = "version" + cli("check", "log.csv").out.partition("\nversion")[2]
    for line in ('disparity = "angle"', 'rt = "duration"'):
        layout = layout.replace(f"# {line}", line, 1)
    for section, line in (("keep", 'sender = ["pair"]'), ("columns", 'ignore = ["trial"]')):
        assert line in cli("check", "log.csv", "--layout", write("lab.toml", layout)).out
        layout = layout.replace(f"[{section}]", f"[{section}]\n{line}", 1)
    trials = read_quietly("log.csv", layout=write("lab.toml", layout)).trials
    assert trials["rt_s"].tolist() == [0.9, 1.2, 0.99]
