import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder import InputError
from ladder.catalogue.folders import Folders
from ladder.catalogue.titles import Finder, Title

NAMES = ["a.mp4", "sub/é, b.mp4"]


@pytest.fixture
def media(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in NAMES:
        (tmp_path / name).write_text("x")
    return tmp_path


def found(*inputs):
    return [title.problem or title.source for title in Finder().find(inputs)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "a.mp4\nsub/é, b.mp4",
        "# my titles\r\n\r\n  a.mp4 \r\nsub\\é, b.mp4\r\na.mp4\r\n",
        '"{0}/a.mp4"\r"{0}/sub/é, b.mp4"\r',
        "./a.mp4;;\nsub\n;;\n",
        "a.mp4\nsub/e\u0301, b.mp4",
        "Path\na.mp4\nsub/é, b.mp4\n",
        'Spring titles,\n\nid,File name\n1,a.mp4\n2,"sub/é, b.mp4"\n,\n',
        "sep=;\ntitle;source\nA;a.mp4\nB;sub/é, b.mp4\n",
        "path\tnote\na.mp4\tx\nsub/é, b.mp4\n",
    ],
)
def test_a_list_as_people_save_it(media, text, encoding):
    (media / "list.csv").write_bytes(text.format(media).encode(encoding))
    assert found(media / "list.csv") == [str(media / name) for name in NAMES]


def test_faults_in_a_list_name_their_line(media, monkeypatch):
    listed = media / "list.txt"
    listed.write_text("a.mp4\n\ngone.mp4\n")
    assert found(listed)[1] == f"{media}/gone.mp4: no such file or directory ({listed}, line 3)"
    listed.write_bytes("a.mp4\nsub/é, b.mp4".encode("cp1252"))
    with pytest.raises(InputError, match="line 2: a character here is not UTF-8"):
        found(listed)
    listed.write_text("Dear diary\nnothing happened\n")
    assert [("nothing that this list names exists" in line) for line in found(media / "a.mp4", listed)] == [False, True]
    listed.write_text("a.mp4")
    (media / "sub/a.mp4").touch()
    monkeypatch.chdir(media / "sub")
    with pytest.raises(InputError, match="both beside the list and in the current folder"):
        found(listed)


def test_links_are_followed_once(media):
    (media / "sub/loop").symlink_to(media)
    (media / "twin.mov").symlink_to(media / "a.mp4")
    (media / "z.mp4").symlink_to(media / "nowhere")
    (media / os.fsdecode(b"\xff.mp4")).touch()
    first, second, broken, undecodable = found(media)
    assert [first, second] == [str(media / name) for name in NAMES]
    assert "z.mp4: no such file" in broken and "not valid UTF-8" in undecodable.encode().decode()


@given(st.lists(st.text("aAé.\n 字", min_size=1, max_size=3) | st.just("字" * 85), max_size=12))
def test_any_names_get_distinct_plain_folders(tmp_path_factory, names):
    output = tmp_path_factory.getbasetemp() / "never made"
    folders = Folders(output, ["a"])
    given = [folders.assign(Title(f"{name}.mp4", f"/{n}/{name}"))[0] for n, name in enumerate(names)]
    assert len({"a", *(folder.name.lower() for folder in given)}) == len(names) + 1
    for folder in given:
        assert folder.parent == output and not folder.name.startswith(".") and len(os.fsencode(folder.name)) <= 255
