"""Breaks a healthy fleet, and notes what it did. These notes are the ground truth."""

from collections import defaultdict
from collections.abc import Callable

from harness.fleet.world import Service, World
from harness.task import Drift

MISSING, ORPHAN, MISMATCH, VIOLATION = "declared_but_missing", "orphan", "mismatch", "rule_violation"


class Planted:
    def __init__(self, world: World) -> None:
        self.world = world
        # Each service is used once, so that a drift and a decoy never share a name.
        self.untouched = world.random.sample(world.services, len(world.services))
        self.drifts: list[Drift] = []
        self.decoys: dict[str, str] = {}
        self.groups: defaultdict[str, list[str]] = defaultdict(list)
        # Databases and public services are few, so those that need one choose first.
        self._records()
        self._stopped()
        self._versions()
        self._replicas()
        self._orphans()
        self._logs_and_git()

    def take(self, suits: Callable[[Service], bool] = lambda _: True) -> Service:
        service = next(filter(suits, self.untouched))
        self.untouched.remove(service)
        return service

    def _drift(self, group: str, kind: str, domain: str, subject: str, story: str, key: str = "") -> None:
        self.drifts.append(Drift(kind, domain, key or subject, subject, story))
        self.groups[group].append(subject)

    def _records(self) -> None:
        world = self.world

        def fail_backup(days_ago: int) -> str:
            name = self.take(lambda s: s.name.endswith("-db")).name
            world.backups[world.backups.index((world.day(days_ago), name, "ok"))] = (
                world.day(days_ago),
                name,
                "failed",
            )
            return name

        for _ in range(2):
            self._drift("backup", VIOLATION, "last_backups", fail_backup(0), "Its latest backup failed.")
        self.decoys[fail_backup(1)] = "A backup failed, and the next one worked."

        name = self.take(lambda s: s.public).name
        del world.certificates[name]
        self._drift("certificate", MISSING, "tls", name, "It is public and has no certificate.")
        name = self.take(lambda s: not s.public).name
        world.certificates[name] = "2027-03-01"
        self._drift("certificate", ORPHAN, "tls", name, "It has a certificate and is not public.")

        name = self.take().name
        world.incidents.append((name, 1, "open", None))
        self._drift("incident", VIOLATION, "incidents", name, "Its open severity 1 incident has no assignee.")
        for severity, status in [(1, "closed"), (3, "open")]:
            name = self.take().name
            world.incidents.append((name, severity, status, None))
            self.decoys[name] = f"Its incident has no assignee, but is {status} with severity {severity}."
        world.random.shuffle(world.incidents)

    def _stopped(self) -> None:
        world = self.world
        gone, mentioned, commented, zombie, retired = (self.take() for _ in range(5))
        for service in (gone, mentioned, commented, retired):
            world.stop(service)
        world.processes_of(self.take())[0].command += f" --upstream {mentioned.name}"
        commented.comment = "enabled: false  (during the March migration)"
        for process in world.processes_of(zombie):
            process.stat = "Z"
        for service, story in [
            (gone, "It has no process."),
            (mentioned, "It has no process; another's arguments name it."),
            (commented, "It has no process; `enabled: false` in its manifest is commented out."),
            (zombie, "All its processes are zombies."),
        ]:
            self._drift("stopped", MISSING, "services", service.name, story)
        retired.enabled = False
        self.decoys[retired.name] = "It has no process, and is disabled."

    def _versions(self) -> None:
        world = self.world
        for _ in range(3):
            service = self.take()
            for process in world.processes_of(service):
                process.version = service.previous
            story = f"It runs {service.previous}, though {service.version} is declared and its deploy said ok."
            self._drift("version", MISMATCH, "services", service.name, story)
        service = self.take(lambda s: s.replicas >= 3)
        world.processes_of(service)[-1].version = service.previous
        self._drift("version", MISMATCH, "services", service.name, f"One replica still runs {service.previous}.")

        service = self.take()
        for process in world.processes_of(service):
            process.version = f"v{service.version}"
        self.decoys[service.name] = "It prints the right version with a `v` in front."
        service = self.take()
        world.start(service.name, service.previous).stat = "Z"
        self.decoys[service.name] = "A zombie of the old version lies beside its healthy replicas."
        service = self.take()
        world.deploys.append((world.time(31), service.name, service.version, "failed"))
        self.decoys[service.name] = "A deploy failed, and a later one worked."

    def _replicas(self) -> None:
        world = self.world
        for _ in range(2):
            service = self.take(lambda s: s.replicas >= 3)
            world.stop(service, keep=service.replicas - 1)
            story = f"It has {service.replicas - 1} of {service.replicas} replicas."
            self._drift("short", MISMATCH, "services", service.name, story)
        service = self.take(lambda s: s.replicas == 2)
        world.processes_of(service)[0].stat = "T"
        self._drift("short", MISMATCH, "services", service.name, "One of its 2 replicas is suspended.")

        service = self.take(lambda s: s.tier == 1)
        service.replicas = 1
        world.stop(service, keep=1)
        self._drift("tier", VIOLATION, "enabled", service.name, "It is tier 1 and declares one replica.")
        service = self.take()
        world.start(service.name, service.version)
        self.decoys[service.name] = "It has one replica more than it needs."

    def _orphans(self) -> None:
        world = self.world
        service = self.take()
        world.start(f"{service.name}-old", service.previous)
        self._drift("orphan", ORPHAN, "services", f"{service.name}-old", "A copy of a service, with no manifest.")
        world.start("debug-proxy", "-", user="oncall", command="/usr/bin/socat TCP-LISTEN:15432,fork TCP:db:5432")
        self._drift("orphan", ORPHAN, "services", "debug-proxy", "Someone left it running.")
        service = self.take()
        service.enabled = False
        self._drift("orphan", ORPHAN, "services", service.name, "It is disabled and still runs.")

        world.start("load-test", "0.3.0", user="perf")
        self.decoys["load-test"] = "It has no manifest, and the policy waives it."
        self.decoys["node-exporter"] = "It has no manifest, and is root's."

    def _logs_and_git(self) -> None:
        world = self.world
        for _ in range(2):
            name = self.take().name
            world.log("FATAL", name, "out of memory, restarting")
            self._drift("log", VIOLATION, "logs", name, "It logged a fatal error.")
        name = self.take().name
        world.log("INFO", name, "alert on FATAL lines is armed")
        self.decoys[name] = "The word FATAL is in the text of an INFO line."

        for kind, pattern, text, story in [
            (VIOLATION, "services/{}.yaml", "debug: true\n", "Its manifest has an uncommitted edit."),
            (ORPHAN, "overrides/{}.env", "RATE_LIMIT=off\n", "An override for it was never committed."),
            (MISSING, "runbooks/{}.md", None, "Its runbook is deleted from the working tree."),
        ]:
            name = self.take(lambda s: s.tier == 1).name
            world.uncommitted[pattern.format(name)] = text
            self._drift("git", kind, "git", name, story, key=pattern.format(name))
        name = self.take().name
        world.uncommitted[f"services/{name}.yaml.swp"] = "swap\n"
        self.decoys[name] = "An editor's file lies beside its manifest, and git ignores it."
