"""What SciPy's peaks and Butterworth filter would add to count-actions: at least their import."""

from benchmarks.processes import medians, python
from vrbehavior import datasets

_COMMAND = "import runpy; runpy.run_module('vrbehavior', run_name='__main__')"


def main():
    log = datasets.khazoum_2025()[0]
    for method in ("published", "hand"):
        arguments = ("count-actions", log, "--method", method)
        commands = {
            f"{method}, as it is": python(_COMMAND, *arguments),
            f"{method}, with scipy.signal": python(f"import scipy.signal; {_COMMAND}", *arguments),
        }
        ours, with_scipy = medians(commands, rounds=5).values()
        print(f"With scipy.signal over without, in cpu time: {with_scipy.cpu_s / ours.cpu_s:.2f}")


if __name__ == "__main__":
    main()
