import io
import os
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest

from c4league import limits
from c4league.bots.submissions import digest_of, freeze, is_submission, stem
from c4league.errors import BadRequest, OverLimit
from tests.bots.support import SAMPLES

FILES = {"main.py": b"agent = 1", "data/weights": b"123"}
JUNK = {"__pycache__/main.pyc": b"x", ".DS_Store": b"x", "data/._weights": b"x", ".git/HEAD": b"x"}


def as_tar(files, folder, ending=".tar.gz"):
    """Bytes make a file, and text a link."""
    with tarfile.open(
        path := folder / f"bot{ending}", "w:gz" if "gz" in ending else "w"
    ) as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(contents, str):
                member.type, member.linkname, contents = tarfile.SYMTYPE, contents, b""
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return path


def as_zip(files, folder):
    with zipfile.ZipFile(path := folder / "bot.ZIP", "w") as archive:
        for name, contents in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = stat.S_IFLNK * isinstance(contents, str) << 16
            archive.writestr(member, contents, zipfile.ZIP_DEFLATED)
    return path


def as_folder(files, folder):
    for name, contents in files.items():
        (path := folder / "bot" / name).parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(contents) if isinstance(contents, str) else path.write_bytes(contents)
    return folder / "bot"


def contents_of(folder):
    files = (each for each in folder.rglob("*") if each.is_file() and not each.is_symlink())
    return {str(each.relative_to(folder)): each.read_bytes() for each in files}


def refusal(path, folder, kind=BadRequest):
    before = set(folder.rglob("*"))
    with pytest.raises(kind) as caught:
        freeze(path, folder / "frozen")
    assert set(folder.rglob("*")) == before
    return caught.value.message


every_packing = pytest.mark.parametrize("pack", [as_tar, as_zip, as_folder])


@every_packing
@pytest.mark.parametrize("inside", ["", "./", "my bot/"])
def test_the_copy_and_the_digest_ignore_packing_and_junk(tmp_path, pack, inside):
    files = {inside + name: data for name, data in (JUNK | FILES).items()} | {"__MACOSX/a": b""}
    digest = freeze(pack(files, tmp_path), tmp_path / "frozen")
    assert contents_of(tmp_path / "frozen") == FILES
    assert digest == digest_of(as_tar(FILES, tmp_path, ".tar"))


def test_a_digest_changes_with_any_name_or_byte(tmp_path):
    changes = [{}, {"data/weights": b"124"}, {"empty": b""}, {"other": b""}]
    assert len({digest_of(as_zip(FILES | each, tmp_path)) for each in changes}) == 4
    assert digest_of(SAMPLES / "archive") == digest_of(SAMPLES / "submission.tar.gz")
    (tmp_path / "ann.py").write_bytes(b"x")
    assert digest_of(tmp_path / "ann.py") == digest_of(as_zip({"main.py": b"x"}, tmp_path))


@every_packing
def test_a_link_to_its_own_file_becomes_a_copy(tmp_path, pack):
    freeze(pack(FILES | {"data/a": "../b", "b": "data/weights"}, tmp_path), tmp_path / "frozen")
    assert contents_of(tmp_path / "frozen") == FILES | {"data/a": b"123", "b": b"123"}


@every_packing
@pytest.mark.parametrize("target", ["../secret", "{}/secret", "..", "link"])
def test_no_link_leads_out(tmp_path, pack, target):
    (tmp_path / "secret").write_text("hunter2")
    assert "link" in refusal(pack(FILES | {"link": target.format(tmp_path)}, tmp_path), tmp_path)


@pytest.mark.parametrize("pack", [as_tar, as_zip])
@pytest.mark.parametrize("name", ["../../planted", "{}/planted", "data/../../../planted"])
def test_an_archive_writes_nothing_outside(tmp_path, pack, name):
    assert "outside" in refusal(pack(FILES | {name.format(tmp_path): b""}, tmp_path), tmp_path)


@every_packing
def test_size_and_number_are_limited(tmp_path, pack, monkeypatch):
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", 2**20)
    monkeypatch.setattr(limits, "SUBMISSION_FILES", 10)
    large = FILES | {"a": bytes(2**19), "b": "a"}
    assert "limit of 1 MB" in refusal(pack(large, tmp_path), tmp_path, OverLimit)
    many = {f"0{n}": b"" for n in range(11)}
    assert "over 10 files" in refusal(pack(many, tmp_path), tmp_path, OverLimit)


@pytest.mark.parametrize(
    "files", [{"x" * 2**21: b""}, {".git/pack": bytes(2**21)}], ids=["name", "junk"]
)
def test_what_a_tar_only_skips_is_limited_too(tmp_path, monkeypatch, files):
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", 2**20)
    monkeypatch.setattr(limits, "SUBMISSION_FILES", 10)
    assert "limit of 1 MB" in refusal(as_tar(FILES | files, tmp_path), tmp_path, OverLimit)


@pytest.mark.parametrize("pack", [as_tar, as_zip])
def test_a_damaged_archive_is_refused(tmp_path, pack):
    whole = (path := pack(FILES | {"noise": os.urandom(3000)}, tmp_path)).read_bytes()
    for data in (b"", b"text", whole[:1500]):
        path.write_bytes(data)
        assert "can't be unpacked" in refusal(path, tmp_path)


def test_what_is_no_submission_is_named(tmp_path):
    assert "no main.py, which Kaggle runs; it has bot.py" in refusal(
        as_zip({"bot.py": b""}, tmp_path), tmp_path
    )
    assert "no file" in refusal(tmp_path / "lost.py", tmp_path)
    assert "no .py file" in refusal(SAMPLES / "archive/order.json", tmp_path)
    os.mkfifo(as_folder(FILES, tmp_path) / "pipe")
    assert "pipe is not a plain file" in refusal(tmp_path / "bot", tmp_path)
    paths = [SAMPLES, SAMPLES / "archive", SAMPLES / "submission.tar.gz", Path("x" * 999 + ".py")]
    assert list(map(is_submission, paths)) == [False, True, True, False]
    assert list(map(stem, paths[:3])) == ["samples", "archive", "submission"]
