"""Turns a model's name into a `ModelSpec`, from the shipped tables and the user's config."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from difflib import get_close_matches
from functools import cache, reduce
from urllib.parse import urlsplit

from models.billing.pricing import FREE, Rates, Tariff
from models.config.file import Config, ModelEntry
from models.delivery import Delivery
from models.errors import UserError
from models.frozen import Json
from models.resources import CONFIGS
from models.spec import ModelSpec, has_cache_breakpoints, is_claude
from models.textfile import read_toml

_PRICE_FIELDS = ("price", "prices", "free")
_ADDRESS_FIELDS = ("base_url", "base_url_env")
# What a cache write costs as a multiple of plain input, since a three-part price leaves that out.
_GPT_MARKUPS = {"cache_write": Decimal("1.25"), "cache_write_12h": Decimal("2.5")}
_CLAUDE_MARKUPS = {"cache_write": Decimal("1.25"), "cache_write_1h": Decimal(2)}


class NoPrice(UserError):
    """Nothing says what a model costs."""

    cure = (
        "Pass --price HIT,MISS,OUTPUT in USD per million tokens, or --free; "
        "in proofmill.toml, set `price` or `free = true`."
    )


@cache
def _shipped(name: str) -> Json:
    return read_toml(CONFIGS / f"{name}.toml", "shipped table")


def prices_checked() -> date:
    checked: date = _shipped("prices")["checked"]
    return checked


def dated_prices(name: str) -> Tariff:
    table = _shipped("prices")
    if name not in table["prices"]:
        raise UserError(f"There is no price table {name!r}. Use one of: {', '.join(table['prices'])}.")
    periods = [period | {"peak": table["peak"].get(period.get("peak"))} for period in table["prices"][name]]
    return Tariff.model_validate({"periods": periods})


def newer_addresses(api: str) -> list[str]:
    return list(_shipped("models")["newer_addresses"].get(api, ()))


def _origin(fields: Json) -> object:
    return urlsplit(fields["base_url"])[:2] if "base_url" in fields else fields.get("base_url_env")


def _overlay(base: Json, top: Json) -> Json:
    replaced: list[str] = []
    if any(top.get(field) for field in _PRICE_FIELDS):
        replaced += _PRICE_FIELDS
    if top.keys() & _ADDRESS_FIELDS:
        replaced += _ADDRESS_FIELDS
    if "efforts" in top and base.get("default_effort") not in top["efforts"]:
        top = {"default_effort": top["efforts"][-1]} | top
    if "context" in top:  # The prompt needs room too.
        top = {"max_output": min(base["max_output"], (top["context"] + 1) // 2)} | top
    return {field: value for field, value in base.items() if field not in replaced} | top


def _merge(alias: str, layers: list[Json]) -> Json:
    """The api's defaults, with each layer over them in turn."""
    apis = _shipped("models")["apis"]
    api = next((layer["api"] for layer in reversed(layers) if "api" in layer), "openai-chat")
    if api not in apis:
        raise UserError(f"{alias} has the unknown api {api!r}. Use one of: {', '.join(apis)}.")
    return reduce(_overlay, layers, {"alias": alias, "name": alias, "api": api} | apis[api])


def _key_env(alias: str, layers: list[Json]) -> str | None:
    """The variable of the model's key. A key goes only to the host that was in force where it was named."""
    final = _merge(alias, layers)
    for depth in range(len(layers), 0, -1):
        if "key_env" in layers[depth - 1] and _origin(_merge(alias, layers[:depth])) == _origin(final):
            return str(layers[depth - 1]["key_env"])
    vendor: Json = _shipped("models")["apis"][final["api"]]
    return vendor.get("key_env") if _origin(vendor) == _origin(final) else None


def _tariff(alias: str, fields: Json) -> Tariff:
    price, prices, free = (fields.pop(field, None) for field in _PRICE_FIELDS)
    if price:
        markups = _GPT_MARKUPS if has_cache_breakpoints(fields["name"]) else {}
        if is_claude(fields["api"], fields["name"]):
            markups = _CLAUDE_MARKUPS
        writes = {name: round(Decimal(price["miss"]) * markup, 6) for name, markup in markups.items()}
        return Tariff.flat(Rates.from_user(writes | price, f"the price of {alias}"))
    if prices:
        return dated_prices(prices)
    if free:
        return FREE
    raise NoPrice(f"No price is known for {alias}. {NoPrice.cure}")


def _with_deliveries(alias: str, fields: Json) -> Tariff:
    """The model's tariff, with those deliveries that the model's api can ask for.

    A price of the user's own keeps the discounts of the shipped model.
    """
    own_price, tariff = fields.get("price"), _tariff(alias, fields)
    possible, given = fields.pop("can_ask_for", []), fields.pop("deliveries", None)
    if unknown := sorted((given or {}).keys() - set(possible)):
        known = f"only {', '.join(possible)}" if possible else "none but the standard one"
        raise UserError(f"{alias} cannot have the delivery {unknown[0]}: {fields['api']} has {known}.")
    shipped = _shipped("models")["models"].get(alias, {}).get("prices")
    if given is None and shipped and own_price:
        given = dated_prices(shipped).period(datetime.now(UTC)).deliveries
    if given:
        given = {Delivery(name): Decimal(share) for name, share in given.items()}
    offers = [period.deliveries if given is None else given for period in tariff.periods]
    periods = (
        period.model_copy(update={"deliveries": {each: offer[each] for each in offer if each in possible}})
        for period, offer in zip(tariff.periods, offers, strict=True)
    )
    return Tariff(periods=tuple(periods))


def _with_search_price(tariff: Tariff, price: Decimal | None) -> Tariff:
    if price is None:
        return tariff
    return Tariff(periods=tuple(each.model_copy(update={"search_price": price}) for each in tariff.periods))


def _check_abilities(alias: str, fields: Json) -> None:
    api = fields["api"]
    if fields.get("max_searches") and "max_searches" not in _shipped("models")["apis"][api]:
        raise UserError(f"{alias} has the api {api}, which has no hosted search. Take out its max_searches.")
    if fields.get("pro") and api != "openai-responses":
        raise UserError(f"{alias} has the api {api}, and only openai-responses has a pro mode.")


def _check_not_withdrawn(name: str) -> None:
    if flags := _shipped("models")["withdrawn"].get(name):
        raise UserError(f"{name} has been withdrawn by its vendor. Use {flags} instead.")


class Catalog:
    def __init__(self, config: Config) -> None:
        self._entries = config.models

    def aliases(self) -> list[str]:
        return list(_shipped("models")["models"] | self._entries)

    def resolve(self, alias: str, one_off: ModelEntry | None = None, served: Json | None = None) -> ModelSpec:
        """The model of that name. The flags' `one_off` wins over the config, and that over `served`."""
        if alias not in self.aliases() and not (one_off and (one_off.base_url or one_off.api)):
            raise self._unknown(alias)
        layers = [_shipped("models")["models"].get(alias, {}), served or {}]
        layers += [
            entry.model_dump(exclude_none=True) for entry in (self._entries.get(alias), one_off) if entry
        ]
        fields: Json = _merge(alias, layers) | {"key_env": _key_env(alias, layers)}
        if _origin(fields) == _origin(_shipped("models")["apis"]["deepseek"]):  # Others may still serve it.
            _check_not_withdrawn(fields["name"])
        if fields.get("extra_body") and fields.get("program"):
            raise UserError(f"{alias} is a program, which makes its own requests. Take out its extra_body.")
        if (
            fields.get("program")
            and fields.pop("vision", False)
            and any("vision" in own for own in layers[1:])
        ):
            raise UserError(f"{alias} is a program, which is given only text. Take out its `vision = true`.")
        _check_abilities(alias, fields)
        fields["tariff"] = _with_search_price(
            _with_deliveries(alias, fields), fields.pop("search_price", None)
        )
        model = ModelSpec.from_user(fields, f"model {alias}")
        model.check_effort(model.default_effort)
        return model

    def _unknown(self, alias: str) -> UserError:
        _check_not_withdrawn(alias)
        near = get_close_matches(alias.lower(), self.aliases(), n=1, cutoff=0.8)
        hint = f" Did you mean {near[0]}?" if near else ""
        return UserError(
            f"Unknown model {alias!r}.{hint} `producer models` lists the known ones; "
            "for another, pass --base-url or add it to proofmill.toml."
        )


def check_search_price(model: ModelSpec) -> None:
    unpriced = model.tariff.period(datetime.now(UTC)).search_price is None and not model.tariff.free
    if model.max_searches and unpriced:
        raise UserError(
            f'No price is known for the web searches of {model.alias}. Under [models."{model.alias}"] in '
            "proofmill.toml, set `search_price` in USD per thousand, or `max_searches = 0` to do without."
        )


def check_key(model: ModelSpec, environment: Mapping[str, str]) -> None:
    if not model.key_env:
        return
    key = environment.get(model.key_env, "").strip()
    if not key:
        raise UserError(
            f"{model.alias} needs the key {model.key_env}. Set it in the environment or in .env, or name "
            "another env file with PROOFMILL_ENV_FILE (such as ~/.hermes/.env). "
            "To try it without a key: --model simulator."
        )
    if not (key.isascii() and key.isprintable()):
        raise UserError(
            f"{model.key_env} holds a character that no key has, such as a curly quote. Paste it again."
        )
