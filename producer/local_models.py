"""The model behind `--api llama.cpp`, `vllm` or `ollama`, as its server describes it."""

from collections.abc import Sequence

from models.config.catalog import Catalog, NoPrice, newer_addresses
from models.config.file import Config, ModelEntry
from models.config.settings import environment
from models.errors import UserError
from models.frozen import Json
from models.spec import ModelSpec
from worker.proof.roles.cast import CONTEXT_SHARE
from worker.providers import discovery
from worker.providers.base import Access, CallFailed, Remedy
from worker.providers.discovery.servers import Served


def _fields(served: Served, *, free: bool) -> Json:
    fields = {
        "context": served.context,
        "max_output": served.context and served.context - served.context // CONTEXT_SHARE,
        "concurrency": served.slots,
        "efforts": served.efforts,
        "server_sampling": served.sampling,
        "free": free,
    }
    return {name: value for name, value in fields.items() if value}


def _ask(places: Sequence[ModelSpec], *, named: bool) -> tuple[ModelSpec, Served]:
    """The first of these at which a server listens, and what that says."""
    tried = []
    for place in places:
        access = Access(place, environment())
        if not (place.base_url or place.base_url_env in access.environment):
            raise UserError(f"{place.alias} reads its address from {place.base_url_env}. Set that variable.")
        tried.append(access.base_url)
        try:
            return place, discovery.ask(access, place.name if named else None)
        except CallFailed as failure:
            if failure.status or not (failure.remedy is Remedy.RETRY and failure.unbilled):
                raise UserError(
                    f"The server at {tried[-1]} did not describe the model. {failure}".strip()
                ) from None
    raise UserError(
        f"No {places[0].api} server answers at {' or '.join(tried)}. Start it, or give its address with "
        "--base-url."
    )


def served_model(config: Config, alias: str | None, one_off: ModelEntry, *, on_fleet: bool) -> ModelSpec:
    """The model of that name, or the server's only one. It is free if the server shows that it runs here."""
    catalog = Catalog(config)
    if (usual := config.models.get(config.defaults.model)) and usual.api == one_off.api:
        alias = alias or config.defaults.model
    table = config.models.get(alias or "", ModelEntry())
    placed = one_off.base_url or table.base_url or table.base_url_env
    places = [
        catalog.resolve(alias or "", one_off.model_copy(update={"base_url": url}), {"free": True})
        for url in (*(() if placed else newer_addresses(one_off.api or "")), one_off.base_url)
    ]
    try:
        place, served = _ask(places, named=alias is not None)
    except UserError as silence:
        if alias is None:
            raise
        try:  # With a name and a price, it needs no server until its first call.
            return catalog.resolve(alias, one_off)
        except NoPrice as unpriced:
            raise UserError(f"{silence} To use {alias} all the same: {unpriced.cure}") from None
    # What the server said holds for this name at this address, whatever a table of the same alias has.
    asked = {"name": served.name, "base_url": place.base_url, "base_url_env": place.base_url_env}
    doubt = served.doubt or ("a fleet's workers may reach another server there" if on_fleet else "")
    alias = alias or served.alias
    try:
        return catalog.resolve(alias, one_off.model_copy(update=asked), _fields(served, free=not doubt))
    except NoPrice as unpriced:
        raise UserError(f"{alias} is not taken to be free, since {doubt}. {unpriced.cure}") from None
