"""Every score of the shipped agents, on the Action log of Khazoum et al. 2025.

python -m benchmarks.comparison [AGENT...]
"""

import sys
import time

import vrbehavior as vb
from vrbehavior.modeling.registry import NAMES


def main(names):
    humans = vb.analyze(vb.read(vb.datasets.khazoum_2025()[0]))
    for name in names:
        began_s = time.process_time()
        result = vb.compare(humans, name, strict=True)
        print(f"\n{name}: {time.process_time() - began_s:.0f} s of processor time")
        own = result.likelihoods().iloc[:, :8].query("model == @name")
        for table in (own, result.summary().iloc[:, :12], result.strict_scores().iloc[:, :6]):
            print(table.round(3).to_string(index=False), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [name for name in NAMES if name != "flat-aligner"])
