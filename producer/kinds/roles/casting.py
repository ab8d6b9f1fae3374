"""Turns flags and profiles into a cast. What a model cannot honour is an error here, before any spend."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from models.config.catalog import check_search_price
from models.errors import UserError
from models.exchange import OFF
from models.frozen import Json
from models.resources import CONFIGS
from models.spec import ModelSpec
from models.textfile import read_toml
from producer.context import Context
from producer.run_options import Endpoint
from worker.proof.roles.cast import CONTEXT_SHARE, SEARCHERS, Cast, Role, RoleSettings, largest_cap
from worker.proof.roles.choices import Choices, ModelChoice

# Output caps, reasoning included. They are ceilings fit for research, far above the usual reply.
CAPS = dict.fromkeys(Role, 65_536) | {
    Role.DIRECT: 131_072,
    Role.EXPLORER: 131_072,
    Role.DEEP_EXPLORER: 131_072,
    Role.STATEMENT: 32_768,
    Role.MANAGER: 32_768,
    Role.WRITER: 32_768,
    Role.TRANSCRIBER: 32_768,
}
# A role that the user says nothing of follows this one.
FOLLOWS = {
    Role.DIRECT: Role.EXPLORER,
    Role.FINAL_AUDITOR: Role.AUDITOR,
    Role.CHECKER: Role.AUDITOR,
    Role.STATEMENT: Role.MANAGER,
    Role.WRITER: Role.MANAGER,
    **dict.fromkeys((Role.MAPPER, Role.TRANSCRIBER, Role.REPAIRER, Role.REPORTER), Role.FINAL_AUDITOR),
}
STRONGEST = "max"  # The effort of a first attempt or a baseline, where its model has it.
LIGHT_EFFORTS = (OFF, "minimal", "low")  # The first that a model has is used to put a reply into shape.


def _profile(context: Context, name: str) -> Choices:
    profiles = read_toml(CONFIGS / "profiles.toml", "shipped table")["profiles"] | context.config.profiles
    if name not in profiles:
        raise UserError(f"There is no profile {name!r}. Use one of: {', '.join(profiles)}.")
    if "web" in profiles[name]:
        raise UserError(
            f"Take `web` out of the profile {name}. Queries disclose your work, so it needs --web."
        )
    return Choices.from_user(profiles[name], f"profile {name}")


def _role(name: str) -> Role:
    try:
        return Role(name.strip().lower().replace("_", "-"))
    except ValueError:
        raise UserError(f"There is no role {name!r}. Use one of: {', '.join(Role)}.") from None


def choose(
    context: Context,
    *,
    model: str | None = None,
    roles: Sequence[str] = (),
    efforts: Sequence[str] = (),
    caps: Sequence[str] = (),
    profile: str | None = None,
    web: bool = False,
) -> Choices:
    """The cast that the values of `CAST_OPTIONS` ask for, with the flags over the profile."""
    flags: Json = {"model": model or (), "roles": {}, "web": web}
    for field, settings in (("model", roles), ("effort", efforts), ("max_tokens", caps)):
        for setting in settings:
            role, equals, value = setting.rpartition("=")
            if not value.strip() or (field == "model" and not equals):
                raise UserError(f"{setting!r} is incomplete. Write ROLE=VALUE, as in --role auditor=MODEL.")
            (flags["roles"].setdefault(_role(role), {}) if equals else flags)[field] = value.strip()
    base = _profile(context, profile) if profile else Choices()
    return base.amended(Choices.from_user(flags, "Model options"))


def _part(role: Role, choice: ModelChoice, model: ModelSpec, *, web: bool) -> RoleSettings:
    if role is Role.DEEP_EXPLORER and not model.program:
        raise UserError(f"{model.alias} cannot be the {role}, which needs tools. Name an agent CLI.")
    most = largest_cap(model)
    if choice.max_tokens and choice.max_tokens > most:
        raise UserError(
            f"{model.alias} cannot write {choice.max_tokens:,} tokens as {role}. "
            f"Use --max-tokens {role}={most} or less."
        )
    usual = STRONGEST if role is Role.DIRECT and STRONGEST in model.efforts else model.default_effort
    effort = model.check_effort((choice.effort or usual).lower())
    return RoleSettings(
        model=model.alias,
        effort=effort,
        light_effort=next((light for light in LIGHT_EFFORTS if light in model.efforts), effort),
        max_tokens=choice.max_tokens or min(CAPS[role], model.max_output, model.context // CONTEXT_SHARE),
        context=model.context,
        searches=model.max_searches if web and role in SEARCHERS else 0,
    )


def _choice(choices: Choices, role: Role) -> ModelChoice:
    own = choices.roles.get(role, ModelChoice())
    return own.over(_choice(choices, FOLLOWS[role])) if role in FOLLOWS else own


def build_cast(
    context: Context,
    choices: Choices,
    roles: Iterable[Role],
    endpoint: Endpoint | None = None,
    known: Mapping[str, ModelSpec] | None = None,
) -> tuple[Cast, dict[str, ModelSpec]]:
    """The cast for `roles`, and its models by alias. `known` holds those of a run that is being resumed."""
    models = dict(known or {})
    # A one-off model is for all roles, also if it came with no name, as by `--api llama.cpp` alone.
    default = next((alias for alias in models if models[alias].one_off), context.config.defaults.model)
    if endpoint and endpoint != Endpoint():
        one_off = context.model(next(iter(choices.model), None), endpoint)
        models[default := one_off.alias] = one_off
    parts = {}
    for role in roles:
        choice = _choice(choices, role).over(choices)
        aliases = choice.model or (default,)
        models |= {alias: context.model(alias) for alias in aliases if alias not in models}
        parts[role] = tuple(_part(role, choice, models[alias], web=choices.web) for alias in aliases)
    used = {part.model for seats in parts.values() for part in seats}
    searching = {part.model for seats in parts.values() for part in seats if part.searches}
    for alias in sorted(searching):
        check_search_price(models[alias])
    return Cast(parts=parts), {
        alias: model.model_copy(update={"web": alias in searching})
        for alias, model in models.items()
        if alias in used
    }


def take_cast_flags(given: dict[str, Any]) -> dict[str, Any]:
    """Removes the keyword arguments of `choose` from `given`, and returns them. Others need `web` too."""
    names = ("model", "roles", "efforts", "caps", "profile")
    web = {"web": True} if given.get("web") else {}
    return {name: given.pop(name) for name in names if name in given} | web
