"""The neural agents: the only part of the package that needs PyTorch.

``interface`` says what each must offer, and ``lookup`` finds one by its name or its weights.
``compact/`` is the agent ``neural``, and ``general/`` is ``neural-general``. In both, ``agent``
implements the interface with ``networks/``, their training ``stages/``, and ``evaluation``.
"""
