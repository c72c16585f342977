"""A whole run: from its options, through its corpus and first network, to the training loop."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import torch

from sba_runtime.errors import OptionError
from sba_runtime.workers import usable_cores

from . import pipeline_files, run_folder, starting
from .cache import Cache, default_folder
from .checkpoint import Checkpoint
from .configuration import as_toml
from .distillation import Teacher
from .loading import Loaded, load_corpus
from .pairs import PairFile
from .reporting import say
from .run_folder import BEST, CONFIG, HELD_OUT, LAST
from .settings import FREE_ON_RESUME, Settings
from .team import Team
from .trainer import Trainer
from .vectors import load_vectors

_SETTINGS = [field.name for field in fields(Settings)]
_MOST_PARSING_CORES = 16


@dataclass(frozen=True)
class Job:
    """The options that are not `Settings`: where things are, and what to run on."""

    out: Path
    pairs: Sequence[Path]
    targets: Sequence[Path] = ()
    dev: Sequence[Path] = ()
    dev_targets: Sequence[Path] = ()
    related: Sequence[Path] = ()
    source_column: str = PairFile.source_column
    target_column: str = PairFile.target_column
    encoding: str = PairFile.encoding
    parser: str | None = None
    vectors: str | None = None
    init: str | None = None
    teacher: str | None = None
    cache: Path | None = None
    device: str = "auto"
    threads: int | None = None
    resume: bool = False
    force: bool = False

    def files(self, paths: Sequence[Path], parallel: Sequence[Path] = ()) -> list[PairFile]:
        """How to read each file."""
        if parallel and len(parallel) != len(paths):
            raise OptionError(
                f"there are {len(paths)} files of sentences and {len(parallel)} of headlines; "
                "give one --targets for each training file, and one --dev-targets for each --dev"
            )
        layout = self.source_column, self.target_column, self.encoding
        return [PairFile(path, parallel[at : at + 1], *layout) for at, path in enumerate(paths)]


def run(values: Mapping[str, Any]) -> int:
    """Train; return 0, or the number of the signal that stopped the run."""
    job = Job(**{name: value for name, value in values.items() if name not in _SETTINGS})
    chosen = {name: value for name, value in values.items() if name in _SETTINGS}
    team = Team.find(job.device)
    if job.threads:
        torch.set_num_threads(job.threads)
    _check_folder(job)
    with run_folder.claimed(job.out) if team.leads else nullcontext():
        if job.resume and (job.out / LAST).exists():
            start = Checkpoint.load(job.out / LAST)
            settings = _resumed_settings(start, chosen, job)
            loaded = _load(job, settings, start.parser_files, team)
            if loaded.fingerprint != start.training.get("corpus"):
                raise OptionError(
                    f"the pairs are not those that {job.out} was trained on; to go on with other "
                    f"pairs, start a new run with --init {job.out / LAST}"
                )
        else:
            start, settings, loaded = _begin(job, chosen, team)
        teacher = None
        if job.teacher:
            model = starting.load_trained(job.teacher, len(job.related))
            teacher = Teacher(model, start.vocabulary, team.device)
        with team.joined():  # Only now has every process seen the folder as it was.
            if team.leads:
                if start.resume is None:
                    run_folder.set_aside(job.out)
                run_folder.record(job.out, as_toml(asdict(job) | asdict(settings)), loaded)
            stopped = Trainer(start, loaded.corpus, settings, team, job.out, teacher).run()
    if stopped:
        say(f"saved {job.out / LAST}; go on with: sba-train --resume --out {job.out}")
    elif team.leads:
        print(f"the model is {job.out / BEST}; export it with: sba-export {job.out / BEST}")
    return stopped


def _check_folder(job: Job) -> None:
    if job.resume and job.force:
        raise OptionError("--resume goes on with a run and --force replaces it; choose one")
    out = job.out
    if run_folder.holds_users_config(out):
        raise OptionError(f"a run saves its options as {out / CONFIG}; rename your own file")
    if job.resume and (out / BEST).exists() and not (out / LAST).exists():
        raise OptionError(
            f"{out} has no {LAST} to resume; start a new run with --init {out / BEST}"
        )
    if run_folder.holds_run(out) and not (job.resume or job.force):
        raise OptionError(
            f"{out} already holds a run; choose another --out, go on with --resume, "
            "or replace it with --force"
        )
    own = {(out / name).resolve() for name in run_folder.OWN_FILES}
    for name in filter(None, (job.init, job.teacher, *job.pairs, *job.dev, *job.related)):
        if Path(str(name)).resolve() in own:
            raise OptionError(f"a run cannot replace {name}, which it needs; choose another --out")


def _begin(job: Job, chosen: dict[str, Any], team: Team) -> tuple[Checkpoint, Settings, Loaded]:
    """All that can be refused is, before any parsing."""
    trained = starting.load_trained(job.init, len(job.related)) if job.init else None
    if trained and (job.parser or job.vectors):
        raise OptionError("--init settles the parser and the word vectors")
    settings = starting.tuning_settings(trained, chosen) if trained else Settings.of(chosen)
    if settings.minimize_risk and (job.related or not trained):
        raise OptionError("--minimize-risk needs --init, and takes no --related files")
    if job.related and not settings.additions:
        raise OptionError("the paper's network has no styles, so it takes no --related files")
    parser_files = trained.parser_files if trained else pipeline_files.pack(job.parser)
    if job.teacher:
        starting.load_trained(job.teacher, len(job.related))
    vectors = load_vectors(job.vectors) if job.vectors else None
    loaded = _load(job, settings, parser_files, team)
    if trained:
        start = starting.widened(trained, loaded.corpus, settings)
    else:
        start = starting.untrained(loaded.corpus, parser_files, settings, vectors, job.parser)
    facts = {"corpus": loaded.fingerprint, "taught": bool(job.teacher)}
    return replace(start, training=facts, resume=None), settings, loaded


def _resumed_settings(last: Checkpoint, chosen: dict[str, Any], job: Job) -> Settings:
    if last.resume is None or not last.training.keys() >= set(_SETTINGS):
        raise OptionError(
            f"{job.out} cannot be resumed; start a new run with --init {job.out / LAST}"
        )
    former = {name: last.training[name] for name in _SETTINGS if name not in FREE_ON_RESUME}
    now = former | {"taught": bool(job.teacher)} | chosen
    for name in [*former, "taught"]:
        if now[name] != last.training[name]:
            flag = "teacher" if name == "taught" else name.replace("_", "-")
            raise OptionError(
                f"a resumed run keeps its --{flag} ({last.training[name]}); to change it, start a "
                f"new run with --init {job.out / LAST}"
            )
    return Settings(**former | chosen)


def _load(job: Job, settings: Settings, parser_files: pipeline_files.Files, team: Team) -> Loaded:
    if settings.batch_size % team.size:
        raise OptionError(f"--batch-size must divide evenly among the {team.size} processes")
    sets = job.files(job.pairs, job.targets), job.files(job.related)
    cores = job.threads or min(usable_cores(), _MOST_PARSING_CORES)
    with Cache(job.cache or default_folder(), parser_files, cores) as cache:
        loaded = load_corpus(*sets, job.files(job.dev, job.dev_targets), cache, settings.dev_size)
    corpus = loaded.corpus
    training = len(corpus.main) + sum(map(len, corpus.related))
    source = f", held out as {job.out / HELD_OUT}" if loaded.held_out else ""
    say(f"{training} pairs to train on, and {len(corpus.dev)} to validate on{source}")
    return loaded
