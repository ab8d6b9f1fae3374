"""The keywords of each function: its command's flags, with `_` for `-`. See `producer COMMAND --help`.

A flag that is repeated, or that takes a list, takes a Python list; one of NAME=VALUE pairs takes a dict.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Literal, TypedDict

from proofmill.inputs import File, Table

Dollars = float | Decimal | str
Score = float | Decimal | str
Texts = str | Sequence[str]
Files = File | Sequence[File]
Pairs = Texts | Mapping[str, str | int]
Numbers = int | str | Sequence[int]


class _Paying(TypedDict, total=False):
    budget: Dollars
    daily_budget: Dollars
    soft_cap: bool
    concurrency: int
    off_peak: bool
    patience: str


class _Endpoint(TypedDict, total=False):
    base_url: str
    api: str
    key_env: str
    price: str | Sequence[Dollars]
    free: bool


class _Starting(_Paying, _Endpoint, total=False):
    name: str
    dry_run: bool


class _Casting(TypedDict, total=False):
    model: str
    role: Pairs
    effort: Pairs
    max_tokens: int | Pairs
    profile: str


class _Answering(TypedDict, total=False):
    columns: Pairs
    arms: Texts
    stop: Literal["streak", "lead", "lead3", "decided", "verify", "none"]
    ties: Literal["wrong", "first", "random", "shortest"]
    select: str
    answers: str
    scorer: str


class _Scoring(_Answering, total=False):
    grader: str


class SubmitFlags(_Starting, _Casting, total=False):
    column: str
    budget_each: Dollars
    label: str
    reference: Files
    subject: File
    aim: Literal["prove", "disprove", "either"]
    hint: Texts
    explorers: int
    rounds: int | Literal["auto"]
    final_auditors: int
    assume_earlier: bool
    draft: File
    no_direct: bool
    repairs: int
    web: bool
    experiments: int
    program_seconds: int
    baseline: bool
    from_: str
    confirm: bool
    prompts: File
    lean: bool
    lean_statement: File
    lean_project: File


class _Asking(TypedDict, total=False):
    n: int
    temperature: float
    top_p: float
    top_k: int
    system: str
    few_shot: Table
    shots: int
    tier: str
    max_tokens: int
    hf_config: str
    hf_split: str
    prompt: File


class SolveFlags(_Starting, _Answering, _Asking, total=False):
    recommendation: int
    model: str
    seed: int


class SweepFlags(_Starting, _Scoring, _Asking, total=False):
    suite: Texts
    model: Texts
    seed: Numbers
    repeats: int
    ladder: Numbers
    independent: bool
    adaptive_cap: bool
    data: Table
    key_is: str
    shuffle: bool
    levels: Numbers
    judge: str
    batch: File


class AuditFlags(_Starting, _Casting, total=False):
    label: str
    from_: str
    reference: Files
    disproof: bool
    web: bool
    final_auditors: int
    experiments: int
    program_seconds: int
    subject: File
    prompts: File


class WriteFlags(_Starting, _Casting, total=False):
    reference: Files
    web: bool
    no_web: bool
    final_auditors: int
    prompts: File


class CalibrateFlags(_Starting, _Casting, total=False):
    passes: int
    pass_mark: int
    n: int
    experiments: int
    program_seconds: int
    subject: File
    prompts: File


class FillFlags(_Starting, _Casting, total=False):
    lean_project: File
    no_model: bool
    attempts: int
    depth: int
    split_first: bool
    prompts: File


class OptimizeFlags(_Starting, _Casting, total=False):
    verifier: File
    minimize: bool
    start: File | Sequence[object] | Mapping[str, object]
    target: Score
    hint: Texts
    explorers: int
    rounds: int | Literal["auto"]
    reruns: int
    program_seconds: int
    verifier_seconds: int
    prompts: File


class ImportFlags(_Scoring, total=False):
    data: Table
    name: str
    price: Pairs
    credit: str


class RetryFlags(_Paying, total=False):
    release_unsettled: Dollars


class ResumeFlags(RetryFlags, _Casting, _Endpoint, total=False):
    rounds: int | Literal["auto"]
    hint: Texts
    close: Texts
    reopen: Texts
    reference: Files
    approve: bool
    verifier: File
    minimize: bool
    target: Score
    budget_each: Dollars
    n: int
    repeats: int
    arms: Texts
    ladder: Numbers
    stop: Literal["none"]
