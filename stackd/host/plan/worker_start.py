"""The entry point of a worker's process."""

from stackd import startup


def main() -> None:
    startup.collect_less()
    from stackd.host.plan import worker

    worker.main()
