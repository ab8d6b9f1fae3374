import pytest

from models.errors import UserError
from producer.inputs.subjects import load_subject, shipped_subjects

FAMILY = '[[families]]\nname = "Knots"\nidea = "Compute an invariant."\n'


def test_the_default_has_a_family_for_each_of_sixteen_explorers():
    subject = load_subject(None)
    assert subject.name == "general"
    assert len(subject.families) >= 16


@pytest.mark.parametrize("name", shipped_subjects())
def test_each_shipped_pack_loads(name):
    subject = load_subject(name.replace("-", " ").title())
    assert subject.name == name
    assert len(subject.families) >= 12 and len(subject.checklist) >= 5


def test_a_users_pack_is_named_after_its_file(tmp_path):
    path = tmp_path / "topology.toml"
    path.write_text('\ufeffchecklist = ["Mind orientation."]\r\n' + FAMILY)
    subject = load_subject(str(path))
    assert (subject.name, subject.checklist) == ("topology", ("Mind orientation.",))
    assert [(family.name, family.idea) for family in subject.families] == [("Knots", "Compute an invariant.")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "families"), (FAMILY * 2, "same name"), ("cheklist = []\n" + FAMILY, "spelling"), ("[", "TOML")],
)
def test_a_faulty_pack_names_its_fault(tmp_path, content, cause):
    path = tmp_path / "mine.toml"
    path.write_text(content)
    with pytest.raises(UserError, match=cause):
        load_subject(str(path))


def test_an_unknown_name_lists_the_packs():
    with pytest.raises(UserError, match="one of: analysis, combinatorics, general"):
        load_subject("astrology")
