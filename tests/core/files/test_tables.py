import csv

import numpy as np
import pytest
from plausible.core.errors import FormatError
from plausible.core.files.tables import read_angles, write_table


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
        ("", "holds no numbers"),
    ],
)
def test_a_bad_file_gets_the_line_and_the_cause(tmp_path, text, message):
    (tmp_path / "angles.csv").write_text(text)
    with pytest.raises(FormatError, match=message):
        read_angles(tmp_path / "angles.csv")


def test_names_stay_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "+A", "-A", "@A", " =A", "007", 'A, "B"', "球"]
    write_table(tmp_path / "out.csv", ["name", "x"], [[name, -1.5] for name in names])
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert [row[0] for row in rows] == [f"'{name}" for name in names[:6]] + names[6:]
    assert {row[1] for row in rows} == {"-1.5"}
