from lungsig.cli.main import main

main()
