import numpy as np
import pytest
from plausible.core.errors import FormatError
from plausible.core.files.angles import read_angles


@pytest.mark.parametrize(
    "text",
    [
        "1.5\n2\n3.25\n",
        "\ufeffangle\r\n1.5\r\n2\r\n3.25",
        "Angle\n1,5\n2\n3,25\n",
        "1,5\n-2,0\n3,25\n\n",
        "Bounces on oak, 2024\nTrial;Angle (deg)\n1;1,5\n2;2\n3;3,25\n",
        "Oak floor,,\n\nTILT , height,note\n1.5,10,a\n 2 ,11,\n3.25,12,b\n,,\n",
        'trial,angle\n1,"1,5"\n2,2\n3,"3,25"\n',
        "sep=;\n# from the lab\n1,5°;\n2°;\n3,25°;\n",
        "a\t1.5\nb\t2\nc\t3.25\n",
        "angle_rad\n0.0261799\n0.0349066\n0.0567232\n",
        "radius_mm,tilt_deg\n20,1.5\n20,2\n20,3.25\n",
        "triangle,grade,tiltDeg,heading_deg,\n1,1,1.5,9\n2,1,2,9\n3,1,3.25,9\n",
        "tilt (mrad)\n26.1799\n34.9066\n56.7232\n",
        "size,tilt\nmm,mrad\n4,26.1799\n4,34.9066\n4,56.7232\n",
        "Year,2024\nid,angle,weight,\n1,1.5,10\n2,2,20\n3,3.25,30\n",
        'n,note,tilt\n1,"two\nlines",1.5\n2,a\tb,2\n3,a; b,3.25\n',
        "Oak floor 2\n1.5\n2\n3.25\n",
    ],
)
def test_angles_read_as_people_save_them(tmp_path, text):
    path = tmp_path / "angles.csv"
    path.write_bytes(text.encode())
    assert np.degrees(read_angles(path)) == pytest.approx([1.5, 2, 3.25], abs=1e-4)


def test_whole_numbers_under_two_headings_are_two_columns(tmp_path):
    (tmp_path / "angles.csv").write_text("trial,angle\n1,5\n2,7\n")
    assert np.degrees(read_angles(tmp_path / "angles.csv")) == pytest.approx([5, 7])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("angle\n1\n\noops\n", "Line 4 .* 'oops' is not a number"),
        ("1\nnan\n", "Line 2 .* 'nan' is not a number"),
        ("n;angle\n1;2\n2\n", "Line 3 .* missing"),
        ("1\n90\n", "Line 2 .* over 45 degrees"),
        ("angle\n", "holds no numbers"),
        ("1.5,2.5,3.5,0.5\n", "in one row"),
        ("angle,1.5,2.5\n", "in one row"),
        ("1,2.5\n2,3.5\n", "2 columns of numbers"),
        ("Tilts on oak\n1,2.5\n2,3.5\n", "2 columns of numbers"),
        ("angle in,angle out\n1,2\n", "both 'angle in' and 'angle out'"),
        ("trial,angle\n1,2,5\n2,3,5\n", "Line 2 .* more numbers"),
        ("tilt (%)\n1\n", "unit of 'tilt"),
        ("angle\noops\n2\n", "Line 2 .* 'oops' is not a number"),
        ("about 1.5\n2\n", "Line 1 .* 'about 1.5' is not a number"),
        ('tilt,note\n1,"a\n2,b\n', "Line 2 .* never closes"),
        ("1.5x\n2\n", "Line 1 .* '1.5x' is not a number"),
        ("value\nn/a\n2\n", "Line 2 .* 'n/a' is not a number"),
        ("1\n#DIV/0!\n", "Line 2 .* '#DIV/0!' is not a number"),
        ("", "holds no numbers"),
    ],
)
def test_a_bad_file_gets_the_line_and_the_cause(tmp_path, text, message):
    (tmp_path / "angles.csv").write_text(text)
    with pytest.raises(FormatError, match=message):
        read_angles(tmp_path / "angles.csv")


def test_another_encoding_is_named(tmp_path):
    for encoding in ("utf-16", "cp1252"):
        (tmp_path / "angles.csv").write_text("tilt (°)\n1\n", encoding=encoding)
        with pytest.raises(FormatError, match="Save it as UTF-8"):
            read_angles(tmp_path / "angles.csv")


@pytest.mark.parametrize("filler", ["1", " ", "1 ", "-", "e"])
@pytest.mark.parametrize("heading", ["", "angle\n"])
def test_a_long_cell_is_refused(tmp_path, heading, filler):
    """A pattern that backtracks would take a quarter of an hour over each of these."""
    (tmp_path / "angles.csv").write_text(f"{heading}1{filler * 60_000}x\n1\nx\n")
    with pytest.raises(FormatError, match="is not a number"):
        read_angles(tmp_path / "angles.csv")
