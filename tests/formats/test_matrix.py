import numpy as np
import pytest

from rootfence.errors import InputError
from rootfence.formats.matrix import read_matrix, read_numbers

W = [[0.5, -1.25, 2.0], [3.0, 0.0, -0.125], [1e-3, 4.0, 7.0]]
CLEAN = "0.5,-1.25,2.0\n3.0,0.0,-0.125\n1e-3,4.0,7.0\n"


def labelled(header, labels, delimiter=","):
    rows = (f"{label},{row}" for label, row in zip(labels, CLEAN.split(), strict=True))
    return "\n".join([header, *rows]).replace(",", delimiter)


SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac": CLEAN.replace("\n", "\r"),
    "spaced": CLEAN.replace(",", ", "),
    "numpy": "# weights of 3 neurons\n" + CLEAN.replace(",", " "),
    "matlab": "".join(f"   {row.replace(',', '  ')}\n" for row in CLEAN.split()),
    "matlab-tabs": CLEAN.replace(",", "\t").replace("\n", "\t\n"),
    "decimal-commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal-commas-tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal-commas-quoted": '"0,5","-1,25",2\n3,0,"-0,125"\n"0,001",4,7',
    "excel-hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank-lines": "\n\n" + CLEAN.replace("\n", "\n\n") + ",,\n",
    "title": "Recurrent weights,,\n,,\n" + CLEAN,
    "title-with-number": "Run 12 of May\n" + CLEAN.replace(",", " "),
    "note-below": CLEAN + "\nExported from the model\n",
    "margin": "".join(f",,{row}\n" for row in CLEAN.split()),
    "unicode-minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "header": "a,b,c\n" + CLEAN,
    "pandas": labelled(",0,1,2", "012"),
    "pandas-tabs": labelled(",0,1,2", "012", "\t"),
    "pandas-title": "Weights\n" + labelled(",0,1,2", "012"),
    "pandas-names": labelled(",a,b,c", "abc"),
    "pandas-named-columns": labelled(",a,b,c", "012"),
    "pandas-named-index": labelled("neuron,0,1,2", "012"),
    "pandas-id-column": labelled("id,a,b,c", "123"),
    "pandas-no-index": "0,1,2\n" + CLEAN,
    "pandas-no-header": labelled("", "012"),
    "pandas-printed": labelled("  0,1,2", "012", "  "),
    "r-csv": labelled('"","V1","V2","V3"', ['"1"', '"2"', '"3"']),
    "r-table": labelled('"V1","V2","V3"', ['"1"', '"2"', '"3"'], " "),
    "row-names": labelled("", ["unit 1", "unit 2", "unit 3"]),
}


def written(folder, text):
    (folder / "w.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "w.csv"


@pytest.mark.parametrize("square", [True, False])
@pytest.mark.parametrize("style", SAVED)
def test_a_matrix_as_people_save_it(tmp_path, style, square):
    assert read_matrix(written(tmp_path, SAVED[style]), square=square).tolist() == W


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,1,2\n1,0,3\n2,3,0", [[0, 1, 2], [1, 0, 3], [2, 3, 0]]),
        ("a,b\n0,1\n1,0", [[0, 1], [1, 0]]),
        ("0,1\n0.5,0.25", [[0, 1], [0.5, 0.25]]),
        ("0,1,2\n0,1,1\n1,0,1\n1,1,0", [[0, 1, 1], [1, 0, 1], [1, 1, 0]]),
        (",0\n0,2.5", [[2.5]]),
        ("2.5", [[2.5]]),
    ],
)
def test_values_that_look_like_labels(tmp_path, text, expected):
    assert read_matrix(written(tmp_path, text), square=True).tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\nc,d", "no numbers"),
        ("1,2,3\n4,5,6", "square"),
        ("1,2\n3,4\n5,6", "not square"),
        ("0,1\n2,3\n4,5", "not square"),
        ("0,1,2\n0.5,0.5,1.5\n2.5,0.1,0.2", "unclear whether line 1"),
        (",0,1\n0.5,1,2\n1,3,4", "lacks its first number"),
        ("1,2\n3", "differ in length"),
        ("1,2\n3,x", "line 2 has 'x'"),
        ("O.5,2,3\n3,4,5\n1,1,1", "line 1 has 'O.5'"),
        (",0.5\n0.3,0", "line 1 has an empty cell"),
        (",1,1\n1,,1\n1,1,", "line"),
        ("NA,1\nNA,2", "line 1 has 'NA'"),
        ("#DIV/0!,1\n1,2", "line 1"),
        ("1,2\nnan,4", "NaN in row 2, column 1"),
        ("1,2\n1e999,4", "finite"),
        ("1,500;2\n3;4", "decimals or thousands"),
        ("1,5;2.5\n3;4", "decimal point"),
        (",a,b\nb,1,2\na,3,4", "different orders"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        pytest.param("0," * 600_000, "limit", id="long-line"),
    ],
)
def test_unclear_text_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"w\.csv: .*{cause}"):
        read_matrix(written(tmp_path, text), square=True)


def test_a_counting_row_of_unknown_shape_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="unclear whether line 1"):
        read_matrix(written(tmp_path, "0,1,2\n1,-1,1\n1,1,-1"))


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1", "i8", "?"])
def test_stored_numbers_are_kept_exactly(tmp_path, dtype):
    stored = np.asfortranarray(W).astype(dtype)
    np.save(tmp_path / "w.npy", stored)
    assert read_matrix(tmp_path / "w.npy").tolist() == stored.tolist()


def test_an_option_is_numbers_or_a_file(tmp_path):
    assert read_numbers("-0.5") == -0.5
    assert read_numbers("1, -2e-1") == read_numbers("[1 -0.2]") == [1, -0.2]
    assert read_numbers(str(written(tmp_path, ",0\n0,0.5\n1,2"))).tolist() == [[0.5], [2]]
    with pytest.raises(InputError, match="neither numbers"):
        read_numbers("1,x")
