"""What a sweep sends, and what it says of the settings that a model will not get."""

import json

import pytest

from models.errors import UserError
from producer.kinds.sweep.output.fields import json_fields
from producer.kinds.sweep.output.tables import settings_line
from tests.sweep.support import Swept, arithmetic, drafted, solved

ASK = "\n\nSolve the problem. End your reply with one line: #### followed by the number alone."


def turns(**flags):
    (call,) = Swept(solved, arms="offx1", **flags).calls
    return [(turn.role, turn.content.removesuffix(ASK)) for turn in call.request.messages]


def test_settings_are_sent_where_they_are_taken_and_recorded_so(tmp_path):
    swept = Swept(solved, data=arithmetic(tmp_path, 1), arms="offx1,lowx1", top_p=0.9, top_k=20)
    requests = {call.arm: call.request for call in swept.calls}
    asked = {arm: (each.temperature, each.top_p, each.top_k) for arm, each in requests.items()}
    assert asked == {"off": (0.7, 0.9, None), "low": (None, None, None)}
    (recorded,) = json_fields(swept.analysis)["sweeps"]
    assert recorded["sent"] == {"off": {"temperature": 0.7, "top_p": 0.9}, "low": {}}
    assert settings_line(swept.result).endswith("temperature 0.7 at off only, top_p 0.9 at off only")
    top_p, top_k = swept.draft.warnings
    assert "--top-p 0.9 at effort low:" in top_p and "--top-k 20 at effort off, low:" in top_k


def test_only_a_temperature_that_was_asked_for_is_warned_of():
    assert not drafted(suite="countdown5", arms="lowx1").warnings
    assert "--temperature 0.7" in drafted(suite="countdown5", arms="lowx1", temperature=0.7).warnings[0]
    assert not drafted(suite="countdown5", arms="offx1", model="local", temperature=1, top_k=5).warnings


def test_system_prompt_examples_and_the_rows_own_turns_go_in_that_order(tmp_path):
    chat = [("system", "Be brief"), ("user", "Hi"), ("assistant", "Hello"), ("user", "2 + 3?")]
    row = {"input": [{"role": role, "content": text} for role, text in chat], "target": 5}
    (data := tmp_path / "chat.jsonl").write_text(json.dumps(row))
    assert turns(data=data) == chat
    (shots := tmp_path / "shots.csv").write_text("question,answer\n1 + 1?,Add. #### 2\n2 + 2?,4\n3 + 3?,6\n")
    (system := tmp_path / "system.txt").write_text("Be exact\n")
    examples = [("user", "1 + 1?"), ("assistant", "Add. #### 2"), ("user", "2 + 2?"), ("assistant", "#### 4")]
    for given in ("Be exact", str(system)):
        assert turns(data=data, system=given, few_shot=shots, shots=2) == [
            ("system", "Be exact"),
            *examples,
            *chat[1:],
        ]
    assert "replaces the system" in drafted(data=data, system="Be exact").warnings[0]


def test_examples_as_messages_are_sent_as_they_are_and_estimated(tmp_path):
    (shots := tmp_path / "shots.csv").write_text(f"role,content\nuser,Hi\nassistant,{'long ' * 9999}one\n")
    assert [role for role, _ in turns(suite="countdown5", n=1, few_shot=shots)] == [
        "user",
        "assistant",
        "user",
    ]
    bare, with_examples = (
        drafted(suite="countdown5", **flags).estimate for flags in ({}, {"few_shot": shots})
    )
    assert with_examples.usd[0] > bare.usd[0] and with_examples.dearest_call > bare.dearest_call


@pytest.mark.parametrize(
    ("examples", "flags", "words"),
    [
        ("question,answer\nWhat is 2 + 0?,2\n", {}, "line 3: this question is also an example"),
        ("question,answer\nQ,2\n", {"shots": 2}, "only 1 example"),
        ("question,answer\n" + "Q,2\n" * 101, {}, "--shots 5"),
        ("role,content\nuser,Q\n", {}, "in pairs"),
        ("question,answer\nQ,2\n", {"system": "missing.txt"}, "Cannot read the system prompt"),
        ("question,answer\nQ,2\n", {"top_p": 1.5}, "top_p"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests_are_refused(tmp_path, examples, flags, words):
    (shots := tmp_path / "shots.csv").write_text(examples)
    with pytest.raises(UserError, match=words):
        drafted(data=arithmetic(tmp_path, 3), few_shot=shots, **flags)
