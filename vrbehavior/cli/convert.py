"""The convert command."""

from vrbehavior.cli import options, terminal
from vrbehavior.errors import counted, refuse


def convert(
    output: options.OutputFolder,
    logs: options.Logs = None,
    example: options.Example = False,
    layout: options.LayoutPath = None,
    participants: options.Participants = None,
    name_pattern: options.NamePattern = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Save the logs as a folder of standard CSV tables, which every command reads."""
    from vrbehavior.cli import overview
    from vrbehavior.io.reading import read

    logs = options.chosen_logs(logs, example)
    if any(path.resolve().is_relative_to(output.resolve()) for path in logs):
        what = "this output folder is an input or holds one, which must not be replaced"
        raise refuse(what, "Name a new folder after --output", file=output)
    study = read(
        logs,
        layout=layout,
        participants=participants,
        name_pattern=name_pattern,
        skip_invalid=skip_invalid,
    )
    study.save(output)
    overview.note_exclusions(study, "The file exclusions.csv lists each.")
    terminal.note(f"Wrote {counted(len(study), 'trial')} to {output}")
