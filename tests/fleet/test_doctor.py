from datetime import timedelta

from models.config.catalog import prices_checked
from producer.cli.doctor import Health, check_prices


def checks(result):
    return {check["check"]: (check["health"], check["detail"]) for check in result.json["checks"]}


def test_a_new_installation_only_lacks_its_key_and_is_left_untouched(cli):
    result = cli("doctor", "--json")
    health, detail = checks(result)["keys"]
    assert (result.code, health) == (0, "warning")
    assert "needs the key DEEPSEEK_API_KEY" in detail
    assert not list(cli.folder.iterdir())


def test_each_cure_leads_to_a_healthy_fleet(fleet, cli):
    cli.env["DEEPSEEK_API_KEY"] = "sk-hunter2"
    assert "Run `producer migrate`" in checks(cli("doctor", "--json"))["schema"][1]
    cli("migrate")
    unstaffed = cli("doctor", "--json")
    assert (unstaffed.code, unstaffed.json["ok"]) == (1, False)
    assert "Start `producer worker`" in checks(unstaffed)["workers"][1]
    fleet.workers()
    healthy = cli("doctor", "--json")
    assert healthy.code == 0
    assert checks(healthy)["workers"] == ("ok", "1 worker, with 4 slots.")
    assert checks(healthy)["keys"][0] == "ok"
    assert "hunter2" not in healthy.out


def test_a_run_that_needs_two_things_blames_neither_alone(fleet, cli):
    cli.configure('[models.mine]\nbase_url_env = "MY_URL"\nkey_env = "MY_KEY"\nfree = true')
    fleet.workers({"MY_KEY": "sk-hunter2"})
    cli("sweep", "--suite", "countdown5", "--n", 1, "--arms", "defaultx1", "--model", "mine", "--detach")
    detail = checks(cli("doctor", "--json"))["workers"][1]
    assert "no worker has the variable MY_KEY and the variable MY_URL." in detail


def test_prices_go_stale_after_ninety_days():
    ages = [check_prices(prices_checked() + timedelta(days)).health for days in (90, 91)]
    assert ages == [Health.OK, Health.WARNING]
