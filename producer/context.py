"""The settings, config and models that a command works with."""

from dataclasses import dataclass, field
from pathlib import Path

from models.billing.pricing import FREE
from models.config.catalog import Catalog
from models.config.file import Config, ModelEntry
from models.config.settings import Settings, environment
from models.errors import UserError
from models.spec import ModelSpec
from producer.run_options import Endpoint, RunOptions
from producer.stack.attachment import Attachment
from producer.stack.home import Home


def _entry(endpoint: Endpoint) -> ModelEntry:
    price = None
    if endpoint.price:
        rates = [rate.strip() for rate in endpoint.price.split(",")]
        if len(rates) != 3:
            raise UserError(
                "--price takes HIT,MISS,OUTPUT in USD per million tokens, such as 0.02,0.66,1.98."
            )
        price = dict(zip(("hit", "miss", "output"), rates, strict=True))
    return ModelEntry.from_user(
        vars(endpoint) | {"price": price, "free": endpoint.free or None}, "Model options"
    )


@dataclass(frozen=True)
class Context:
    """The settings, config and stack that a command works with."""

    settings: Settings
    config: Config
    stack: Attachment | None = None  # For a command that runs jobs, unless a fleet does.
    soft_cap: bool = False  # For the models of a run that this command starts.
    _subscriptions: dict[str, bool] = field(default_factory=dict)  # By model, since asking takes a second.

    @classmethod
    def load(cls) -> "Context":
        settings = Settings.load()
        return cls(settings, Config.load(settings))

    @classmethod
    def for_run(cls, options: RunOptions) -> "Context":
        """Call this before any heavy import, so that the embedded stack loads beside the command."""
        settings = Settings.load()
        stack = None if settings.broker_url or options.dry_run else Attachment(Home.of(settings))
        return cls(settings, Config.load(settings), stack, bool(options.soft_cap))

    def folder(self, run_id: str) -> Path:
        return self.settings.results / run_id

    def _on_subscription(self, model: ModelSpec) -> bool:
        from worker import providers  # It loads HTTP, which would slow every start.

        if (described := model.model_dump_json()) not in self._subscriptions:
            self._subscriptions[described] = providers.on_subscription(model, environment())
        return self._subscriptions[described]

    def model(self, alias: str | None, endpoint: Endpoint | None = None) -> ModelSpec:
        """With no alias, the configured default."""
        if alias is None and endpoint and endpoint.base_url:
            raise UserError("--base-url needs --model, the name that the server knows the model by.")
        one_off = _entry(endpoint) if endpoint and endpoint != Endpoint() else None
        model = Catalog(self.config).resolve(alias or self.config.defaults.model, one_off)
        if model.program and not model.tariff.free and self._on_subscription(model):
            model = model.model_copy(update={"tariff": FREE, "subscription": True})
        return model.model_copy(update={"one_off": one_off is not None, "soft_cap": self.soft_cap})

    def current(self, model: ModelSpec) -> ModelSpec:
        """A stored model as the config has it now, with any new prices or a corrected address.

        A model that was given on the command line, or that the config now means otherwise, stays as it was.
        """
        try:
            now = self.model(model.alias)
        except UserError:
            return model
        return model if model.one_off or now.name != model.name else now
