from agentharness.cli.main import main

main(prog_name="agentharness")
