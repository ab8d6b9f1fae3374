import json
from decimal import Decimal

import pytest

from models.errors import UserError
from models.jobs import Call
from producer.kinds.calibrate.document import Calibration
from producer.kinds.calibrate.figures import Share, figures
from producer.kinds.calibrate.graded import read_graded
from producer.simulator.script import ScriptedReply
from tests.support.inline import InlineRun
from tests.support.needs import public_data
from tests.verify.scripts import CAST, FATAL, NOTHING_FOUND, PASS, SURVEY, fail, spec
from worker.kinds.audit.single import AuditParams, AuditPlanner
from worker.kinds.calibrate.planner import AuditedProof, CalibrationParams, CalibrationPlanner, GradedProof
from worker.proof.state.records import Audit, Candidate

GRADED = GradedProof(name="a", problem="Show P.", proof="By Q.", rating=6.5)


def test_the_public_proofs_are_read():
    proofs = [proof for path in public_data("graded-proofs").glob("*.jsonl") for proof in read_graded(path)]
    assert (len(proofs), sum(proof.rating >= 6 for proof in proofs)) == (60, 48)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "g.jsonl",
            '{"id":"a","question":"Show P.","model_prediction":{"proof":"By Q.","human_rating":6.5}}',
        ),
        ("g.jsonl", '\ufeff\r\n{"ID": "a", "Problem": "Show P.", "Proof": "By Q.", "Rating": "6.5"}\r\n'),
        ("g.csv", "My grades\nid;Question;Proof;Human Rating\na;Show P.;By Q.;6,5\n"),
    ],
)
def test_forms_of_one_row(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    assert read_graded(path) == [GRADED]


@pytest.mark.parametrize("rating", [8, -1, "good", "nan", True, None, [7]])
def test_a_faulty_rating_names_its_line(tmp_path, rating):
    (path := tmp_path / "g.jsonl").write_text(
        "\n" + json.dumps({"question": "P", "proof": "Q", "rating": rating})
    )
    with pytest.raises(UserError, match=r"line 2: .*rating"):
        read_graded(path)


def test_a_share_of_nothing_is_not_zero():
    assert (str(Share(0, 0)), Share(0, 0).fields()["rate"]) == ("not measured", None)
    assert str(Share(3, 12)) == "3/12 = 25.0% (8.9-53.2%)"
    assert str(Share(1, 4000)) == "1/4000 = <0.1% (0.0-0.1%)"


def test_the_mistakes_that_are_listed_are_those_that_are_counted():
    params = CalibrationParams(cast=CAST, passes=1, pass_mark=6, proofs=2)
    doubting = (Audit(verdict="pass", doubted=("Smith's lemma",)),)
    audited = [AuditedProof(name=f"rated {rating}", rating=rating, audits=doubting) for rating in (0, 7)]
    found = Calibration(params, audited, figures(params, audited, {}))
    wanted = ([], audited[1:])
    assert (found.mistakes(accepted=True), found.mistakes(accepted=False)) == wanted
    assert [found.figures[0].false_accepts.count, found.figures[0].false_rejects.count] == [*map(len, wanted)]


def test_unreadable_audits_are_in_no_rate():
    params = CalibrationParams(cast=CAST, passes=2, pass_mark=6, proofs=4)
    unread = Audit(verdict="unreadable", fault="it was cut")
    proofs = [(0, Audit(verdict="pass")), (0, Audit(verdict="fail")), (0, unread), (7, unread)]
    audited = [AuditedProof(name="p", rating=rating, audits=(first, unread)) for rating, first in proofs]
    found = Calibration(params, audited, figures(params, audited, {}))
    assert [row[1:4] for row in found.rows()] == [
        ("1/2 = 50.0% (9.5-90.5%)", "not measured", "2"),
        ("not measured", "not measured", "4"),
    ]
    assert found.mistakes(accepted=False) == []


def test_a_calibration_with_no_readable_audit_says_so_everywhere(cli, serve):
    serve(lambda asked: ScriptedReply("No idea."), alias="mute")
    rows = [{"id": rating, "question": "P", "proof": "Q", "rating": rating} for rating in (0, 7, 7)]
    (cli.folder / "g.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = cli("calibrate", "g.jsonl", "--model", "mute", "--passes", 1, "--json").json
    (row,) = found["passes"]
    assert (row["false_accepts"]["rate"], row["false_rejects"]["rate"]) == (None, None)
    assert found["proofs"] == row["unread"] == 2, "the repeated row is bought once"
    folder = cli.folder / "results" / found["run"]
    for text in (
        cli("status").out,
        *((folder / name).read_text() for name in ("calibration.md", "report.html")),
    ):
        assert "not measured" in text and "0/1" not in text


@pytest.mark.parametrize(
    "more", [{"human_rating": 0}, {"problem": "Show R."}, {"model_prediction": {"proof": "By S."}}]
)
def test_two_columns_of_one_field_must_agree(tmp_path, more):
    row = {"id": "a", "question": "Show P.", "proof": "By Q.", "rating": 6.5}
    (path := tmp_path / "g.jsonl").write_text(json.dumps(row | {"human_rating": "6.50"}))
    assert read_graded(path) == [GRADED]
    path.write_text(json.dumps(row | more))
    with pytest.raises(UserError, match=r"line 1: .* could both be"):
        read_graded(path)


def surveyed(answer):
    return lambda job: answer(job) if isinstance(job, Call) else SURVEY


def calibration(answer):
    params = CalibrationParams(cast=CAST, passes=3, pass_mark=6, proofs=1)
    planner = CalibrationPlanner(spec("calibrate", params))
    return InlineRun(planner, surveyed(answer), {"proofs": [GRADED.stored()]})


def test_it_sends_the_very_requests_of_the_final_audit():
    params = AuditParams(
        problem=GRADED.problem,
        candidate=Candidate(text=GRADED.proof),
        cast=CAST,
        final_auditors=3,
    )

    def requests(run):
        run.run()
        return {
            job.key: job.request for _, job in run.asked if isinstance(job, Call) and job.role != "hunter"
        }

    def answer(job):
        return FATAL if "objection" in job.key else NOTHING_FOUND if job.role == "hunter" else fail("1")

    calibrated = requests(calibration(answer))
    assert len(calibrated) == 6
    assert calibrated == requests(InlineRun(AuditPlanner(spec("audit", params)), surveyed(answer)))


def test_an_auditor_that_cannot_be_read_is_not_measured():
    assert calibration(lambda job: "Fine by me.").run().state == "failed"


def test_errors_and_cost_by_number_of_passes(cli, serve):
    def auditor(objects_to, garbles=None):
        def script(asked):
            if "check an objection" in asked.prompt:
                return ScriptedReply(FATAL)
            if garbles and garbles in asked.prompt:
                return ScriptedReply("No idea.")
            return ScriptedReply(fail("1") if any(word in asked.prompt for word in objects_to) else PASS)

        return script

    serve(auditor(["Blatant"]), alias="lax")
    serve(auditor(["Blatant", "Subtle", "Terse"], garbles="Odd one"), alias="strict")
    ratings = {"Blatant": 0, "Subtle": 2, "Devious": 5, "Terse": 6, "Odd one": 7, "Lucid": 7, "Lovely": 7}
    rows = [{"id": name, "question": "P", "proof": f"{name}.", "rating": ratings[name]} for name in ratings]
    (cli.folder / "g.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = cli("calibrate", "g.jsonl", "--role", "auditor=lax,strict", "--passes", 2, "--json")
    assert result.code == 0
    one, two = result.json["passes"]
    assert [
        (
            *(f"{row[kind]['count']}/{row[kind]['of']}" for kind in ("false_accepts", "false_rejects")),
            row["unread"],
        )
        for row in (one, two)
    ] == [("2/3", "0/4", 0), ("1/3", "1/3", 1)]
    assert 0 < Decimal(one["usd"]) < Decimal(two["usd"]) == Decimal(result.json["usd"])
    document = (cli.folder / "results" / result.json["run"] / "calibration.md").read_text()
    assert "every pass accepted\n\n- Devious, rated 5." in document
    assert "- Terse, rated 6. This divides by zero." in document
