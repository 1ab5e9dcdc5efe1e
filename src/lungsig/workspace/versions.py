"""DVC's record of `data/`.

`dvc repro` accepts changed data and rewrites `data.dvc` without a word, but leaves its `meta` alone. So
`meta` keeps the hash that a user accepted, with each cohort's digest, and data must match that.
"""

import itertools
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from lungsig.atomic import write_atomically
from lungsig.cache import json_digest
from lungsig.errors import InputError
from lungsig.workspace.paths import Workspace
from lungsig.workspace.unchanged import stamps_of

Summary = dict[str, Any]
DVC_FILES = {
    ".gitignore": b"/config.local\n/tmp\n/cache\n",
    "config": b"[core]\n    analytics = false\n    check_update = false\n",
}


@contextmanager
def repository(workspace: Workspace) -> Iterator[Any]:
    """Open the workspace's DVC repository, making it if need be. It uses git if the workspace is git's root."""
    from dvc.config import Config
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    folder = workspace.root / ".dvc"
    without_git = not (workspace.root / ".git").exists()
    try:
        folder.mkdir(exist_ok=True)
        for name, content in DVC_FILES.items():
            if not (folder / name).exists():
                write_atomically(folder / name, content)
        # A kill or a full disk can leave this list of locks empty, and DVC would then refuse for good.
        with suppress(FileNotFoundError):
            if not (locks := folder / "tmp" / "rwlock").stat().st_size:
                locks.unlink()
        config = Config(str(folder))
        if config["core"].get("no_scm", False) != without_git:
            with config.edit("local") as local:
                local["core"]["no_scm"] = without_git
        with Repo(str(workspace.root)) as repo:
            yield repo
    except DvcException as error:
        raise InputError(f"DVC stopped in {workspace.root}: {error}") from error


def recorded_cohorts(workspace: Workspace) -> dict[str, Summary]:
    return _read(workspace).get("meta", {}).get("cohorts", {})


def record(workspace: Workspace, cohorts: dict[str, Summary]) -> str:
    """Accept `data/` as it is now, and return its hash."""
    files = _files_now(workspace)
    with repository(workspace) as repo:
        # Relinking would rewrite files that are already right.
        repo.add(str(workspace.data), relink=False)
    content = _read(workspace)
    content["meta"] = {"accepted": dict(content["outs"][0]), "cohorts": dict(sorted(cohorts.items()))}
    _write(workspace, content)
    dvc_hash = content["outs"][0]["md5"]
    with suppress(OSError):  # This only saves time.
        workspace.cache.put(files, dvc_hash.encode())
    return dvc_hash


def verified_hash(workspace: Workspace) -> str:
    """Return the hash of `data/`, having checked that it is the version last accepted."""
    content = _read(workspace)
    accepted = content.get("meta", {}).get("accepted", {}).get("md5")
    if accepted and not workspace.data.exists():
        raise InputError(
            f"{workspace.data} is missing. Get it with `lungsig data restore`, "
            "or from a remote with `dvc pull data.dvc`."
        )
    if accepted and workspace.is_read_only:
        # DVC can't look at data without writing a lock.
        if _cohorts_are_as_recorded(workspace):
            return accepted
    elif accepted and content["outs"][0].get("md5") == accepted:
        if workspace.cache.get(files := _files_now(workspace)) == accepted.encode():
            return accepted
        with repository(workspace) as repo:
            changes = repo.status(targets=[str(workspace.data_record)])
            states = [str(change) for listed in changes.values() for change in listed]
            # Data that came without its cache, as in a copied folder, may still be the accepted version.
            if not states or (all("not in cache" in state for state in states) and _hash_now(repo) == accepted):
                with suppress(OSError):
                    workspace.cache.put(files, accepted.encode())
                return accepted
    raise InputError(
        f"The files in {workspace.data} no longer match the version recorded in data.dvc. "
        "Keep the change with `lungsig data accept`, or undo it with `lungsig data restore`."
    )


def restore(workspace: Workspace) -> str | None:
    """Bring back the accepted version. What was there is moved aside, to the folder whose path is returned."""
    content = _read(workspace)
    if "accepted" not in content.get("meta", {}):
        raise InputError(f"{workspace.data_record} records no version to restore. Use `lungsig data accept`.")
    content["outs"] = [dict(content["meta"]["accepted"])]
    _write(workspace, content)
    aside = None
    if workspace.data.exists():
        places = (workspace.root / f"data-changed-{number}" for number in itertools.count(1))
        aside = workspace.data.rename(next(place for place in places if not place.exists()))
    try:
        with repository(workspace) as repo:
            repo.checkout(targets=[str(workspace.data_record)], force=True)
    except InputError as error:
        if aside and not workspace.data.exists():
            aside.rename(workspace.data)
        raise InputError(
            f"The recorded data is not in DVC's cache. Get it with `dvc pull data.dvc`. {error}"
        ) from error
    return str(aside) if aside else None


def pull(workspace: Workspace) -> None:
    """Get the recorded version from the DVC remote, if there is one. A change made here is never overwritten."""
    with repository(workspace) as repo:
        if repo.config["core"].get("remote") and workspace.data_record.exists():
            repo.pull(targets=[str(workspace.data_record)])


def copy_version(workspace: Workspace, dvc_hash: str, cohorts: Sequence[str], folder: Path) -> None:
    """Copy cohorts of any version into `folder`, from DVC's cache or else its remote."""
    from dvc_data.hashfile.hash_info import HashInfo
    from dvc_data.hashfile.tree import Tree

    with repository(workspace) as repo:
        cache = repo.cache.local

        def require(objects: list[HashInfo]) -> None:
            if repo.config["core"].get("remote"):
                repo.cloud.pull([stored for stored in objects if not cache.exists(stored.value)])
            if not all(cache.exists(stored.value) for stored in objects):
                raise InputError(
                    f"Data version {dvc_hash} is neither in DVC's cache nor on a remote. "
                    "Run `dvc push` where it was added, at the commit that recorded it."
                )

        require([version := HashInfo("md5", dvc_hash)])
        files = {
            folder.joinpath(*parts): stored for parts, _, stored in Tree.load(cache, version) if parts[0] in cohorts
        }
        require(list(files.values()))
        for path, stored in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cache.oid_to_path(stored.value), path)


def _cohorts_are_as_recorded(workspace: Workspace) -> bool:
    from lungsig.workspace.cohort_files import read_stored_cohort

    found = {path.parent.name: read_stored_cohort(path.parent).digest for path in workspace.data.glob("*/cohort.json")}
    return found == {name: cohort["digest"] for name, cohort in recorded_cohorts(workspace).items()}


def _files_now(workspace: Workspace) -> str:
    """Identify the present state of the files that DVC hashes. While that lasts, so does the hash that it gave."""
    return json_digest(["data", stamps_of([workspace.data, workspace.root / ".dvcignore"])])


def _hash_now(repo: Any) -> str:
    (output,) = repo.find_outs_by_path(f"{repo.root_dir}/data")
    return output.get_hash().value


def _read(workspace: Workspace) -> dict[str, Any]:
    if not workspace.data_record.exists():
        return {}
    try:
        return yaml.safe_load(workspace.data_record.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(
            f"{workspace.data_record} is damaged. Restore it from git, or delete it and run `lungsig data accept`."
        ) from error


def _write(workspace: Workspace, content: dict[str, Any]) -> None:
    write_atomically(workspace.data_record, yaml.safe_dump(content, sort_keys=False).encode())
