"""Writes a fleet as the files that its operators would have."""

import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from harness.fleet.world import AREAS_BY_TEAM, HOSTS, PEOPLE, Service, World
from harness.programs import CORPUS, git

POLICY = """\
# Policy

deploy/ declares the services. hosts/ has each host's processes; one whose STAT is T or Z is not alive.

- An enabled service has at least its replicas alive, all at its version. A leading v means nothing.
- Nothing else runs, except as root. load-test is waived.
- Public services, and no others, have a certificate.
- An enabled tier 1 service declares at least 2 replicas.
- The latest backup of each database is ok.
- An open severity 1 incident has an assignee.
- No log line has the level FATAL.
- Everything in deploy/ is committed.
"""

TABLES = """
create table deploys (time text, service text, version text, result text);
create table backups (day text, service text, result text);
create table incidents (id integer primary key, service text, severity integer, status text, assignee text);
create table certificates (service text primary key, expires text);
"""


def write(world: World, folder: Path) -> None:
    raw = folder / "raw"
    put(raw / "POLICY.md", POLICY)
    shutil.copy(CORPUS / "fleet/state-rag.toml", folder)
    for host in HOSTS:
        put(raw / f"hosts/{host}.txt", process_table(world, host))
    for team, areas in AREAS_BY_TEAM.items():
        lines = [" ".join(line) + "\n" for line in sorted(world.logs) if line[2].split("-")[0] in areas]
        put(raw / f"logs/{team}.log", "".join(lines))
    database(world, raw / "ops.db")
    repository(world, raw / "deploy")


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.write(text)


def manifest(service: Service, version: str) -> str:
    return (
        (f"# {service.comment}\n" if service.comment else "")
        + f"name: {service.name}\nteam: {service.team}\ntier: {service.tier}\n"
        + f"enabled: {str(service.enabled).lower()}\nversion: {version}\nreplicas: {service.replicas}\n"
        + f"port: {service.port}\npublic: {str(service.public).lower()}\nmemory: {service.memory}Mi\n"
        + f"depends_on: [{', '.join(service.depends_on)}]\n"
    )


def process_table(world: World, host: str) -> str:
    row = "{:8} {:>5} {:7} {:4} {:21} {:8} {}\n".format
    processes = sorted((p for p in world.processes if p.host == host), key=lambda p: p.pid)
    return row("HOST", "PID", "USER", "STAT", "SERVICE", "VERSION", "COMMAND") + "".join(
        row(p.host, p.pid, p.user, p.stat, p.service, p.version, p.command) for p in processes
    )


def database(world: World, path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(TABLES)
        connection.executemany("insert into deploys values (?, ?, ?, ?)", sorted(world.deploys))
        connection.executemany("insert into backups values (?, ?, ?)", sorted(world.backups))
        connection.executemany("insert into incidents values (null, ?, ?, ?, ?)", world.incidents)
        connection.executemany("insert into certificates values (?, ?)", sorted(world.certificates.items()))


def repository(world: World, folder: Path) -> None:
    """A first commit, then one for each service's latest release. Fixed dates give fixed commit ids."""
    first = {".gitignore": "*.swp\n"}
    for service in world.services:
        first[f"services/{service.name}.yaml"] = manifest(service, service.previous)
        if service.tier == 1:
            first[f"runbooks/{service.name}.md"] = f"# {service.name}\n\nPage {service.team}, then roll back.\n"
    stream = commit(f"{world.day(90)}T09:00:00Z", PEOPLE[0], "Import the fleet", first)

    released = {name: time for time, name, _, _ in sorted(world.deploys)}
    for service in sorted(world.services, key=lambda s: released[s.name]):
        change = {f"services/{service.name}.yaml": manifest(service, service.version)}
        stream += commit(released[service.name], service.releaser, f"Release {service.name} {service.version}", change)

    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch=main", "--object-format=sha1", "--template=")
    git(folder, "fast-import", "--quiet", stdin=stream)
    git(folder, "read-tree", "--reset", "-u", "HEAD")
    for path, text in world.uncommitted.items():
        if text is None:
            (folder / path).unlink()
        else:
            put(folder / path, text)


def commit(time: str, author: str, subject: str, files: dict[str, str]) -> str:
    seconds = int(datetime.fromisoformat(time).timestamp())
    return (
        f"commit refs/heads/main\ncommitter {author} <{author}@example.com> {seconds} +0000\n"
        f"data {len(subject)}\n{subject}\n"
    ) + "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
