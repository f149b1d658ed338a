import sys


def main() -> None:
    # Importing Click takes longer than all the rest of `stackd status`.
    if sys.argv[1:] in (["status"], ["status", "--json"]):
        from stackd.views.status import print_quickly

        if print_quickly("--json" in sys.argv):
            return
    from stackd import startup

    startup.collect_less()
    from stackd import cli

    cli.main(prog_name="stackd")


if __name__ == "__main__":
    main()
