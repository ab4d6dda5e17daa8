import os
import subprocess
import sys

import pytest

from c4league.errors import BadRequest
from c4league.runtime.files import require_not_input, write_atomically


@pytest.fixture
def linked(tmp_path):
    file, link = tmp_path / "data" / "file", tmp_path / "link"
    write_atomically(file, "old")
    link.symlink_to(file)
    return file, link


def test_a_file_is_replaced_whole_through_a_link_and_keeps_its_mode(linked):
    file, link = linked
    file.chmod(0o750)
    with file.open() as reader:
        write_atomically(link, "new")
        assert reader.read() == "old"
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (
        True,
        "new",
        0o750,
    )


def test_a_link_in_a_league_leads_no_write_outside_it(linked):
    file, link = linked
    write_atomically(link, "new", through_link=False)
    assert (link.read_text(), file.read_text()) == ("new", "old")


def test_output_that_the_shell_adds_to_a_file_is_added(linked):
    file, _ = linked
    script = "from c4league.runtime.files import *; write_atomically(Path('/dev/stdout'), ', new')"
    with file.open("a") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, check=True)
    assert file.read_text() == "old, new"


def test_an_output_may_not_be_an_input_or_lie_inside_one(linked, tmp_path):
    file, link = linked
    os.link(file, tmp_path / "twin")
    for output in (file, link, tmp_path / "twin", tmp_path / "data" / ".." / "link"):
        with pytest.raises(BadRequest, match="would replace the input"):
            require_not_input(output, "--out", [tmp_path / "gone", file])
    for output in (link, file.parent / "new" / "file"):
        with pytest.raises(BadRequest, match="is inside the input"):
            require_not_input(output, "--out", [file.parent])
    require_not_input(tmp_path / "data2", "--out", [file, file.parent])
