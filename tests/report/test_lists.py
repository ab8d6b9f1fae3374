"""The reports of a list's unfinished problems share one style and script, and any can be had as one file."""

import shutil


def test_a_paused_problems_report_is_small_and_a_finished_or_named_one_works_alone(cli, visit, tmp_path):
    (cli.folder / "two.csv").write_text("problem\nProve $n^2 \\ge 0$.\nProve $n^4 \\ge 0$.\n")
    run = cli("submit", "two.csv", "--model", "simulator", "--baseline", "--json").json["run"]
    cli.sql("UPDATE runs SET state = 'paused', outcome = NULL WHERE id = :run RETURNING id", run=f"{run}.2")
    results = cli.folder / "results"
    shutil.rmtree(results / run)
    cli("report", run)
    finished, paused = (results / f"{run}.{number}" / "report.html" for number in (1, 2))
    assert paused.stat().st_size < 100_000

    def mailed(report):
        (folder := tmp_path / "inbox" / report.parent.name).mkdir(parents=True)
        return shutil.copyfile(report, folder / report.name)

    def check(report, beside=()):
        page = visit(report, beside=beside)
        page.wait_for_selector("math")
        assert "STIX" in page.locator("math").first.evaluate("math => getComputedStyle(math).fontFamily")
        assert not page.locator(".unstyled").is_visible()

    check(paused, beside=[results / run])
    page = visit(paused, beside=[results / run])
    page.get_by_role("link", name="Its list").click()
    page.wait_for_selector("#problem-2.pointed")
    assert page.locator("a[href='./problems.csv']").count() and (results / run / "problems.csv").exists()
    check(mailed(finished))
    assert f"producer report {run}.2</code> writes it as one file" in paused.read_text()
    cli("report", f"{run}.2")
    cli("report", run)
    check(mailed(paused))
