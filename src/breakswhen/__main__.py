from breakswhen.cli.main import main

main()
