from tersely.cli import main

main(prog_name="tersely")
