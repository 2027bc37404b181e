from verisamp.cli import main

main()
