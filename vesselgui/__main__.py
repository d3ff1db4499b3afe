from vesselgui.cli import main

main(prog_name="vesselgui")
