from stackd.cli import main

main(prog_name="stackd")
