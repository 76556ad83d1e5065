"""From traces to actions and phases: pure functions of arrays, then ``analyze``."""
