import threading

import joblib

from vrbehavior._utils.parallel import run_each


class Doubler:
    times_pickled = 0

    def __call__(self, number):
        return 2 * number, threading.get_ident()

    def __getstate__(self):
        Doubler.times_pickled += 1
        return vars(self)


def doubled(function):
    with joblib.parallel_config("threading"):
        numbers, threads = zip(*run_each(function, range(6), "Doubling", n_jobs=2), strict=True)
    assert numbers == (0, 2, 4, 6, 8, 10)
    return set(threads) - {threading.get_ident()}


def test_a_function_is_pickled_once_and_one_that_cannot_be_stays_here(monkeypatch):
    sent, delayed = [], joblib.delayed

    def noted(job):
        return lambda function, item: sent.append(function) or delayed(job)(function, item)

    monkeypatch.setattr(joblib, "delayed", noted)
    function = Doubler()
    assert doubled(function)
    assert (Doubler.times_pickled, {type(each) for each in sent}) == (1, {bytes})
    function.lock = threading.Lock()
    assert not doubled(function)
