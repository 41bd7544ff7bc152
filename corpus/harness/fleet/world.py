"""A fleet of 200 services in which nothing is wrong yet. Everything follows from the seed."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

AREAS_BY_TEAM = {
    "atlas": ["geo", "shipping"],
    "bazaar": ["cart", "catalog"],
    "citadel": ["login", "fraud"],
    "dynamo": ["events", "metrics"],
    "ember": ["email", "push"],
    "falcon": ["search", "ranking"],
    "granite": ["ledger", "tax"],
    "harbor": ["orders", "stock"],
    "iris": ["media", "reviews"],
    "juniper": ["billing", "payouts"],
}
ROLES = ["admin", "api", "cache", "cron", "db", "export", "gateway", "indexer", "web", "worker"]
PEOPLE = ["amara", "bjorn", "chen", "dalia", "emeka", "farid", "greta", "hiro"]
HOSTS = [f"node-{number:02}" for number in range(1, 17)]
CHATTER = [
    ("INFO", "health check passed in {} ms"),
    ("INFO", "served {} requests in the last minute"),
    ("INFO", "reloaded configuration, revision {}"),
    ("WARN", "slow query took {} ms"),
    ("ERROR", "upstream timed out after {} ms, retrying"),
]
# No date depends on the clock, so the corpus is the same on any day.
TODAY = datetime(2026, 6, 15)


@dataclass
class Service:
    name: str
    team: str
    tier: int
    version: str
    previous: str
    replicas: int
    port: int
    memory: int
    public: bool
    releaser: str
    depends_on: list[str] = field(default_factory=list)
    enabled: bool = True
    comment: str = ""


@dataclass
class Process:
    host: str
    pid: int
    user: str
    stat: str
    service: str
    version: str
    command: str

    @property
    def alive(self) -> bool:
        return self.stat[0] not in "TZ"


class World:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.services = [
            self._service(f"{area}-{role}", team)
            for team, areas in AREAS_BY_TEAM.items()
            for area in areas
            for role in ROLES
        ]
        self.processes: list[Process] = []
        self.logs: list[tuple[str, str, str, str]] = []
        self.deploys: list[tuple[str, str, str, str]] = []
        self.backups: list[tuple[str, str, str]] = []
        self.incidents: list[tuple[str, int, str, str | None]] = []
        self.certificates: dict[str, str] = {}
        # Changes to the working tree after the last commit: text to append, or None to delete the file.
        self.uncommitted: dict[str, str | None] = {}

        for service in self.services:
            self._operate(service)
        for host in HOSTS:
            for daemon in ["sshd", "chronyd", "node-exporter"]:
                self.start(daemon, "-", user="root", host=host, command=f"/usr/sbin/{daemon}")
        for service in self.random.sample(self.services, 40):
            status = self.random.choice(["closed", "closed", "closed", "open"])
            self.incidents.append((service.name, self.random.randint(1, 3), status, self.random.choice(PEOPLE)))

    def _service(self, name: str, team: str) -> Service:
        pick = self.random
        tier = pick.choice([1, 2, 2, 3, 3])
        major, minor = pick.randint(1, 6), pick.randint(1, 24)
        return Service(
            name=name,
            team=team,
            tier=tier,
            version=f"{major}.{minor}.{pick.randint(0, 9)}",
            previous=f"{major}.{minor - 1}.{pick.randint(0, 9)}",
            replicas=pick.randint(2, 4) if tier == 1 else pick.randint(1, 3),
            port=pick.randint(8000, 8999),
            memory=pick.choice([256, 512, 1024, 2048]),
            public=name.endswith(("-web", "-gateway")),
            releaser=pick.choice(PEOPLE),
        )

    def _operate(self, service: Service) -> None:
        pick, name = self.random, service.name
        backends = [other.name for other in self.services if other.name.endswith(("-api", "-db", "-cache"))]
        service.depends_on = sorted(set(pick.sample(backends, pick.randint(0, 3))) - {name})
        for host in pick.sample(HOSTS, service.replicas):
            self.start(name, service.version, host=host, command=f"/opt/{name}/bin/run --port {service.port}")
        self.deploys.append((self.time(pick.randint(31, 60)), name, service.previous, "ok"))
        self.deploys.append((self.time(pick.randint(2, 30)), name, service.version, "ok"))
        for level, text in pick.choices(CHATTER, weights=[5, 5, 2, 2, 1], k=10):
            self.log(level, name, text.format(pick.randint(2, 900)))
        if service.public:
            self.certificates[name] = f"2027-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}"
        if name.endswith("-db"):
            self.backups += [(self.day(ago), name, "ok") for ago in range(7)]

    def start(self, name: str, version: str, *, user: str = "app", host: str = "", command: str = "") -> Process:
        pick = self.random
        stat = pick.choice(["S", "Sl", "Ssl", "R"])
        command = command or f"/opt/{name}/bin/run"
        process = Process(host or pick.choice(HOSTS), pick.randint(300, 99999), user, stat, name, version, command)
        self.processes.append(process)
        return process

    def stop(self, service: Service, keep: int = 0) -> None:
        for process in self.processes_of(service)[keep:]:
            self.processes.remove(process)

    def processes_of(self, service: Service) -> list[Process]:
        return [process for process in self.processes if process.service == service.name]

    def named(self, name: str) -> Service:
        return next(service for service in self.services if service.name == name)

    def names(self) -> set[str]:
        return {service.name for service in self.services} | {process.service for process in self.processes}

    def log(self, level: str, name: str, message: str) -> None:
        self.logs.append((self.time(0), level, name, message))

    def time(self, days_ago: int) -> str:
        moment = TODAY - timedelta(days=days_ago) + timedelta(seconds=self.random.randrange(86400))
        return moment.strftime("%Y-%m-%dT%H:%M:%SZ")

    @staticmethod
    def day(days_ago: int) -> str:
        return (TODAY - timedelta(days=days_ago)).strftime("%Y-%m-%d")
