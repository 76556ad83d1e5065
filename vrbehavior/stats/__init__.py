"""Statistics on a ``Behavior``, a ``Study`` or a DataFrame of trials.

A DataFrame needs a row for each trial, a column ``participant``, and the columns that the analysis
uses, under the names that ``behavior.trials`` has.

Every function but :func:`apa` returns a ``Result``, which is a DataFrame. Its first columns say
what each row is about: the ``setup``, an agent's ``model``, and the columns given in ``by``. Setups
and models are never pooled unless you test them as a factor. The tables of :func:`quality`,
:func:`wide` and :func:`sensitivity` have their own form. All others share these columns:

``measure``
    What the estimate is an estimate of.
``estimate``, ``ci_low``, ``ci_high``
    The result and its 95% confidence interval. They are missing if the data cannot give them.
``n_participants``, ``n_trials``
    How many participants and trials the row rests on.
``filter``, ``weighting``, ``excluded``
    In words: which trials were used, how they were averaged or modelled, and which had been
    excluded before. For a DataFrame, ``excluded`` is ``"unknown"``.
``note``
    Why a result is missing, who was left out, and anything else to know before reporting it.
``n_left_out``, ``n_trials_left_out``
    How many participants lacked the data for this row, and how many trials lacked a factor's value.
``adjustments``
    What was done so that the conditions hold the same participants and disparities, if anything.
``result_of``, ``dv``, ``trial_subset``, ``is_simulated``
    The analysis that made the row, the name of the measure, the ``subset`` that was used, and
    whether the data are simulated.

A t test adds ``t``, ``df``, its two-sided ``p``, an ``effect_size`` and the ``effect_size_name``.
With a ``correction``, the table also has that column and ``p_adjusted``. Where they apply,
``estimator`` names the method, ``adjusted_for`` names the covariates, and ``cell_means`` and
``in_words`` hold text for :func:`apa`, which writes any row as a sentence.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
