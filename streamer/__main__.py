from switchscribe.cli.main import main

main()
