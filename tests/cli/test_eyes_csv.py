import pytest
from hypothesis import given
from hypothesis import strategies as st

from facespace.cli import eyes_csv
from facespace.errors import InvalidError

EYES = ((27.5, 52), (1063.25, 52))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def rows(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return eyes_csv.read(path)

    path = tmp_path_factory.mktemp("table") / "eyes.csv"
    return rows


@pytest.mark.parametrize(
    "text",
    [
        "file,x1,y1,x2,y2\nÅ/1.jpg,27.5,52,1063.25,52",
        "\ufeffFile , X1,Y1,X2,Y2,\r\n\r\n Å/1.jpg, 27.50,52.0,1.06325E+03,52,\r\n,,,,,\r\n",
        "sep=;\rfile;x1;y1;x2;y2\rÅ/1.jpg;27,5;52;1.063,25;52\r",
        "Eyes, door\n\ny2\tx2\tnote\ty1\tx1\tfile\n52\t1\xa0063,25\ta, b\t52\t27,5\tÅ/1.jpg\n",
        '"file","x1","y1","x2","y2"\n"Å/1.jpg","27.5","52","1,063.25","52"\n"Å/2.jpg",,,,\n',
        'file,x1,y1,x2,y2\n,px,px,px,px\nÅ/1.jpg,"27,5",52,"1063,25",52\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert [(row.file, row.eyes) for row in read(text)] == [("Å/1.jpg", EYES)]


@pytest.mark.parametrize(
    ("row", "phrase"),
    [
        ("a;n/a;52;63;52", 'x1 is "n/a"'),
        ("a;27;NaN;63;52", 'y1 is "NaN"'),
        ("a;27;52;-63;52", 'x2 is "-63"'),
        ("a;27;52;63", 'y2 is ""'),
        ("a;1,250;52;63;52", "can be 1.25 or 1250"),
        ("a;1.250;52;63;52", "can be 1.25 or 1250"),
    ],
)
def test_a_row_with_a_doubtful_number_says_which(read, row, phrase):
    good, bad = read(f"file;x1;y1;x2;y2\nb;27;52;63;52\n\n{row}\n")
    assert (good.eyes, bad.eyes, bad.line) == (((27, 52), (63, 52)), None, 4)
    assert phrase in bad.fault


@pytest.mark.parametrize(
    ("text", "encoding", "phrase"),
    [
        ("", "utf-8", "no column file"),
        ("file,x1,y1,x2\na,1,2,3", "utf-8", "no column y2"),
        ("file,x1,y1,x2,y2\n", "utf-8", "no row"),
        ("file,x1,y1,x2,y2,X1\na,1,2,3,4,5", "utf-8", "x1 twice"),
        ("file,x1,y1,x2,y2\na,27,5,52,63,52", "utf-8", "more cells in line 2"),
        ("file,x1,y1,x2,y2,\na,27,5,52,63,52,", "utf-8", "more cells in line 2"),
        ("file,x1,y1,x2,y2\né,1,2,3,4", "cp1252", "CSV UTF-8"),
        ("file,x1,y1,x2,y2\na,1,2,3,4", "utf-16", "CSV UTF-8"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(read, text, encoding, phrase):
    with pytest.raises(InvalidError, match=phrase):
        read(text, encoding)


@given(
    st.lists(st.integers(0, 20_000_000), min_size=4, max_size=4),
    st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", " "), (".", "'")]),
    st.integers(0, 3),
)
def test_a_number_is_read_right_or_not_at_all(read, thousandths, style, decimals):
    numbers = [round(each / 1000, decimals) for each in thousandths]
    marks = str.maketrans({".": style[0], ",": style[1]})
    cells = [f"{number:,.{decimals}f}".translate(marks) for number in numbers]
    [row] = read("file;x1;y1;x2;y2\na;" + ";".join(cells))
    if row.eyes is None:
        assert decimals in (0, 3)
    else:
        assert [*row.eyes[0], *row.eyes[1]] == numbers
