"""A stand-in for the participant's page, which posts simulated trials to a server on loopback."""

import uuid

import httpx
import numpy as np
from scipy.spatial.transform import Rotation

RATE_HZ, ONSET_S, GAIN_DEG_S = 72, 0.5, 360


def played(row, rt_s=None):
    """A right answer. Where the shape can turn, it goes straight to the target from 0.5 s on."""
    rt_s = rt_s or 1.2 + row["disparity_deg"] / 200 + row["trial"] % 17 / 100
    values = {"response_match": row["is_match"], "rt_s": rt_s, "same_side": row["same_side"]}
    values |= {"display": "headset", "frame_rate_hz": RATE_HZ, "gain_deg_s": GAIN_DEG_S}
    values["turned_by"] = {"Action": "stick", "Grab": "hand"}.get(row["setup"])
    frames = {}
    if row["setup"] != "No-Action":
        time_s = np.arange(0, rt_s, 1 / RATE_HZ)
        share = np.clip((time_s - ONSET_S) * GAIN_DEG_S / max(row["disparity_deg"], 1), 0, 1)
        start, target = (Rotation.from_quat(row[role]) for role in ("movable", "target"))
        poses = Rotation.from_rotvec(np.outer(share, (target * start.inv()).as_rotvec())) * start
        frames = dict(zip(["qx", "qy", "qz", "qw"], poses.as_quat().T.tolist(), strict=True))
        frames |= {"time_s": time_s.tolist(), "head_y": (1.2 + time_s / 100).tolist()}
        if row["setup"] == "Grab":
            frames["held"] = ((time_s > ONSET_S - 0.1) & (row["disparity_deg"] > 0)).tolist()
    return {"kind": "trial", "trial": row["trial"], "values": values, "frames": frames}


class Page:
    def __init__(self, address, participant="P01"):
        self.client = httpx.Client(base_url=address, verify=False, trust_env=False, timeout=60)
        self.participant, self.lease = participant, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()

    def post(self, route, **body):
        return self.client.post(f"/api/{route}", json={"participant": self.participant, **body})

    def open(self):
        response = self.post("open", lease=self.lease)
        if response.is_success:
            self.session = response.json()
            self.lease, self.trials = self.session["lease"], self.session["trials"]
        return response

    def leave(self):
        assert self.post("alive", lease=self.lease, phase="closed").is_success

    def item(self, **content):
        return {"id": str(uuid.uuid4()), "lease": self.lease, **content}

    def trial(self, number):
        return self.item(**played(self.trials[number - 1]))

    def send(self, item):
        return self.post("store", lease=self.lease, item=item)

    def play(self, numbers=None):
        for number in numbers or range(1, len(self.trials) + 1):
            response = self.send(self.trial(number))
            assert response.json().get("outcome") == "stored", response.text
        return response.json()
