"""Which words mean true and false, and which are refused until the layout says."""

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, write

pytestmark = pytest.mark.usefixtures("in_tmp")


def read(column, words, layout="", field=None):
    """Read trials whose ``column`` holds ``words``."""
    log = pd.DataFrame({"subject": "A", "disparity": 60, column: words.split(), "rt": 1.5})
    named = f'columns.{field} = "{column}"\n' if field else ""
    return read_quietly(log, layout=write("lab.toml", named + layout)).trials[field or column]


@pytest.mark.parametrize(
    ("column", "words", "layout"),
    [
        ("correct", "Correct INCORRECT", ""),
        ("correct", "yes wrong", ""),
        ("correct", "1.000 0.000", ""),
        ("correct", "1,00 0,00", ""),
        ("correct", "1.000000e+00 0.000000e+00", ""),
        ("correct", "1.0 2.0", "false_values.correct = 2"),
        ("correct", "0 1", "true_values.correct = 0"),
        ("is_match", "same diff", ""),
        ("is_match", "s d", 'true_values.is_match = "s"'),
        (
            "response_match",
            "f j",
            'true_values.response_match="f"\nfalse_values.response_match="j"',
        ),
    ],
)
def test_the_first_word_is_true_and_the_second_false(column, words, layout):
    assert read(column, words, layout).tolist() == [True, False]


@pytest.mark.parametrize(
    ("column", "words", "layout", "message"),
    [
        ("response_match", "same late", "", r'response_match = \["late"\] under .*\[time_outs\]'),
        ("response_match", "s late", 'true_values.response_match = "s"', "'late' is not a known"),
        ("correct", "1 2", "", "'2' is not a known word"),
        ("correct", "yes right", "", "'right' is not a known word"),
        ("correct", "same different", "", "it is not known which values"),
        ("is_match", "same catch", "", "'catch' is not a known word"),
        ("is_match", "1 2", "true_values.is_match = 2", "both '1' and '2' would mean a match"),
        ("response_match", "f j", 'false_values.response_match = "j"', "both 'f' and 'j' would"),
    ],
)
def test_no_word_is_guessed(column, words, layout, message):
    with pytest.raises(vb.InputError, match=message):
        read(column, words, layout)


@pytest.mark.parametrize(
    ("field", "column"),
    [
        ("is_match", "Mirrored"),
        ("is_match", "stim_isFlipped"),
        ("is_match", "Same_or_Diff"),
        ("response_match", "said_different"),
        ("correct", "resp.error"),
    ],
)
def test_a_column_named_for_the_opposite_is_refused_until_one_value_is_stated(field, column):
    with pytest.raises(vb.InputError, match=rf'name suggests .* {field} = \["true"\] under'):
        read(column, "True False", field=field)
    for section, expected in (("false_values", [False, True]), ("true_values", [True, False])):
        layout = f'{section}.{field} = ["true"]'
        assert read(column, "True False", layout, field).tolist() == expected


def test_words_that_say_their_meaning_need_no_line_under_any_name():
    assert read("mirror", "same mirror", field="is_match").tolist() == [True, False]
    assert read("mirror_task.same", "1 0", field="is_match").tolist() == [True, False]


def test_the_receipt_gives_units_words_and_what_was_passed_over():
    rows = ["Study 2", ",who,deg,kind,RT,accuracy", "1,A,1.571,s,1500,1", "# break", "2,A,,,,"]
    layout = """
        columns = {participant = "who", disparity = "deg", is_match = "kind", ignore = "accuracy"}
        units = {rt = "ms", angle = "rad"}
        true_values.is_match = "s"
    """
    study = read_quietly(write("log.csv", "\n".join([*rows, ""])), layout=write("l.toml", layout))
    said = " ".join(repr(study).split())
    for fact in [
        "column 'deg', in radians, as the layout file says",
        "column 'RT', in milliseconds, as the layout file says",
        "where 's' means a match trial",
        "'accuracy', which the layout file ignores",
        "column 1, which has no name",
        "row 1): they stand above the header",
        "row 4): they are comments",
        "row 5): they have nothing in 'deg', 'kind'",
    ]:
        assert fact in said


@pytest.mark.parametrize(
    ("field", "column"),
    [
        *(("is_match", name) for name in ("gespiegelt", "miroir", "espejo", "isInverted")),
        *(("correct", name) for name in ("Fehler", "erreur", "miss", "not_correct")),
    ],
)
def test_a_column_named_for_the_opposite_in_other_words_needs_one_line(field, column):
    with pytest.raises(vb.InputError, match="name suggests") as caught:
        read(column, "1 0", field=field)
    assert "Do the same" not in str(caught.value)
    assert read(column, "1 0", f'false_values.{field} = ["1"]', field).tolist() == [False, True]
