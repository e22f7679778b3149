from photale.cli import program

raise SystemExit(program())
